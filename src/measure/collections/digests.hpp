#pragma once

#include "measure/states.hpp"

namespace cubit {

/// T-digests (Dunning and Ertl, 2019) of numbers, dates or times, leaving out what is not finite. Up to
/// 2 * `compression` distinct values, quantiles are exact. Beyond that, the rank of an estimate is off by at
/// most about 0.3 / `compression`, or ten times that beside a wide gap in the values. `finish` gives the
/// median.
std::unique_ptr<States> make_digests(unsigned compression);

/// For each state, the value at `fraction` of the way through its values, interpolated as by quantile_cont;
/// NULL if it has none. `result` is DOUBLE, or has the scale of `input`.
Column quantiles_of(const States& digests, double fraction, Type input, Type result);

}  // namespace cubit
