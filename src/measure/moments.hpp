#pragma once

#include "measure/states.hpp"

namespace cubit {

/// The count, the mean and the sum of squared deviations of floating-point values. Merging these (Chan, Golub
/// and LeVeque, 1979) keeps the digits that sums of squares would lose when the mean is large.
std::unique_ptr<States> make_moments();

enum class Spread { kVariance, kSampleVariance, kDeviation, kSampleDeviation, kErrorOfMean };

/// A DOUBLE for each state, NULL if it has too few values. Throws UserError(kOverflow) if one is not finite.
Column spread_of(const States& moments, Spread spread);

}  // namespace cubit
