#pragma once

#include <algorithm>
#include <ranges>
#include <string>
#include <string_view>

#include "base/type.hpp"

namespace cubit {

/// The first index below `count` that fails `passes`, or `count`. Those that pass must come first.
template <class Index, class Passes>
Index first_failing(Index count, Passes&& passes) {
  const auto indexes = std::views::iota(Index{0}, count);
  return static_cast<Index>(std::ranges::partition_point(indexes, passes) - indexes.begin());
}

/// A non-NULL value as `T`, the C++ type of its layout.
template <class T>
T value_as(const Value& value) {
  return std::get<std::conditional_t<std::is_same_v<T, std::string_view>, std::string, T>>(value);
}

}  // namespace cubit
