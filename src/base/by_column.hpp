#pragma once

#include <cstddef>

#include "base/parallel.hpp"

namespace cubit {

/// Runs `task(column)` for each of `columns`: together if they have enough `rows` to pay for forking.
template <class Task>
void for_each_column(std::size_t columns, std::size_t rows, Task&& task) {
  constexpr std::size_t kRowsWorthForking = 1 << 16;
  if (rows >= kRowsWorthForking) {
    parallel_for(columns, task);
    return;
  }
  for (std::size_t column = 0; column < columns; ++column) {
    task(column);
  }
}

}  // namespace cubit
