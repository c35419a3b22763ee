#pragma once

#include <string>
#include <string_view>

namespace cubit::sql {

/// As SQL's url_decode, for a part of a URL. Throws UserError(kInvalidArgument) unless that gives UTF-8.
std::string percent_decoded(std::string_view text, bool plus_is_space);

}  // namespace cubit::sql
