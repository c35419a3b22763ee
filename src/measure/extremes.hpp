#pragma once

#include "measure/states.hpp"

namespace cubit {

/// The least or greatest value of each cell, in SQL's order. A cell that saw only NULLs has NULL.
std::unique_ptr<States> make_minimums(Type input);
std::unique_ptr<States> make_maximums(Type input);

}  // namespace cubit
