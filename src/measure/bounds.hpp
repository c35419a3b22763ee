#pragma once

#include <algorithm>
#include <limits>

#include "base/column.hpp"

namespace cubit {

/// A range that holds some numbers, and may be wider than they need. It starts empty.
struct Bounds {
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  bool empty() const { return least > greatest; }
  void add(Bounds other) { *this = {std::min(least, other.least), std::max(greatest, other.greatest)}; }

  /// Wider by more than a few operations on doubles round away.
  Bounds padded() const;

  double least = kInfinity;
  double greatest = -kInfinity;
};

/// Of a column of numbers. A NULL may count as zero, and a NaN counts as both infinities.
Bounds bounds_of(const Column& column);

/// Of every value of a numeric type, and no wider.
Bounds bounds_of(Type type);

/// The value of a decimal's last digit; 1 for other types.
double unit_of(Type type);

}  // namespace cubit
