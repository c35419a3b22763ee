#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "base/type.hpp"

namespace cubit {

/// The average of `count` integers or decimals of type `input`, whose unscaled sum is `sum`.
/// DuckDB divides sums of 16-bit values as doubles and wider ones as long doubles; the last bit can differ.
inline double exact_average(Int128 sum, std::int64_t count, Type input) {
  static const auto kUnits = [] {
    std::array<double, 39> units{};
    for (std::size_t scale = 0; scale < units.size(); ++scale) {
      units[scale] = static_cast<double>(std::pow(10.0L, scale));
    }
    return units;
  }();
  const double unit = kUnits[input.scale];
  if (input.id == TypeId::kSmallInt || (input.id == TypeId::kDecimal && input.precision <= 4)) {
    return static_cast<double>(sum) / (static_cast<double>(count) * unit);
  }
  return static_cast<double>(static_cast<long double>(sum) / (static_cast<long double>(count) * unit));
}

}  // namespace cubit
