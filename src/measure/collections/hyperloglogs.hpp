#pragma once

#include "measure/states.hpp"

namespace cubit {

inline constexpr unsigned kMinPrecision = 10;
inline constexpr unsigned kMaxPrecision = 16;

/// Estimates how many distinct values a column of any type has, with a relative standard error of
/// 1.04 / sqrt(2^precision). Up to 2^precision / 4 values it lists 32 bits of each one's hash, and is all but
/// exact; then it has 2^precision registers of a byte. The estimate depends only on the set of values, not
/// on how they were split or merged.
std::unique_ptr<States> make_hyperloglogs(unsigned precision);

}  // namespace cubit
