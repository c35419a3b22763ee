#pragma once

#include "base/codec/integers.hpp"
#include "base/column.hpp"

namespace cubit {

/// As Rows::for_each, but only for the rows where `input` is not NULL. It lists those first, without a
/// branch, as NULLs are hard to predict.
template <class Visit>
void for_each_value(const Column& input, Rows rows, Visit&& visit) {
  const std::uint8_t* nulls = input.nulls();
  if (nulls == nullptr) {
    rows.for_each(visit);
    return;
  }
  Block<std::uint32_t> positions;
  for (std::size_t first = 0; first < rows.size(); first += kBlockSize) {
    const Rows some = rows.slice(first, std::min(kBlockSize, rows.size() - first));
    std::size_t count = 0;
    some.for_each([&](std::size_t i, std::size_t row) {
      positions[count] = i;
      count += nulls[row] == 0 ? 1 : 0;
    });
    for (std::size_t i = 0; i < count; ++i) {
      visit(first + positions[i], some[positions[i]]);
    }
  }
}

}  // namespace cubit
