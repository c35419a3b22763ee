#pragma once

#include <algorithm>
#include <ranges>

namespace cubit {

/// The first index below `count` that fails `passes`, or `count`. Those that pass must come first.
template <class Index, class Passes>
Index first_failing(Index count, Passes&& passes) {
  const auto indexes = std::views::iota(Index{0}, count);
  return static_cast<Index>(std::ranges::partition_point(indexes, passes) - indexes.begin());
}

}  // namespace cubit
