#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/http/request.hpp"

namespace cubit::http {

/// What comes before and after the first `mark`; without one, all comes before.
std::pair<std::string_view, std::string_view> cut_at(std::string_view text, char mark);

/// The parts between separators, without spaces around them. Empty ones are left out.
std::vector<std::string_view> items_of(std::string_view list, char separator);

/// Sets the path, its segments and the query from a request line's target.
/// Throws UserError(kInvalidArgument).
void read_target(std::string_view target, Request& request);

/// Whether an Accept-Encoding header allows gzip.
bool accepts_gzip(std::string_view header);

}  // namespace cubit::http
