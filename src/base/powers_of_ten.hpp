#pragma once

#include <array>
#include <limits>

namespace cubit {

/// By exponent, all that an Integer holds: up to 10^18 in 64 bits, and 10^38 in 128.
template <class Integer>
inline constexpr auto kPowersOfTen = [] {
  std::array<Integer, std::numeric_limits<Integer>::digits10 + 1> powers{1};
  for (std::size_t power = 1; power < powers.size(); ++power) {
    powers[power] = powers[power - 1] * 10;
  }
  return powers;
}();

}  // namespace cubit
