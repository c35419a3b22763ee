#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/column.hpp"
#include "base/control.hpp"

namespace cubit::sql {

struct SortKey {
  const Column* column = nullptr;  ///< Not of Type kOther.
  bool descending = false;
  bool nulls_first = false;
};

/// Leaves in `rows` the first `limit` of them in the order of `keys`. Rows that tie keep their order.
void sort_rows(std::span<const SortKey> keys, std::vector<std::uint32_t>& rows, std::size_t limit,
               Control& control);

}  // namespace cubit::sql
