#pragma once

#include "measure/states.hpp"

namespace cubit {

/// Exact sums of integers or unscaled decimals: 64 bits wide while all fit, then 128, and past that a
/// UserError(kOverflow).
std::unique_ptr<States> make_exact_sums();

/// Sums of doubles. Their last bits depend on the order of adding.
std::unique_ptr<States> make_float_sums();

}  // namespace cubit
