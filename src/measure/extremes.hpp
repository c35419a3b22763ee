#pragma once

#include "measure/states.hpp"

namespace cubit {

std::unique_ptr<States> make_minimums(Type input);
std::unique_ptr<States> make_maximums(Type input);

}  // namespace cubit
