#pragma once

#include <string_view>

#include "base/type.hpp"

namespace cubit::server {

/// For a parameter: the narrowest DECIMAL that holds all the digits of `text`, or DOUBLE if none does.
Type number_type_for(std::string_view text);

}  // namespace cubit::server
