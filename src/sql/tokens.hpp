#pragma once

#include <string_view>
#include <vector>

namespace cubit::sql {

/// Views of a script's words, numbers, quoted names and strings, and of each other character that is not
/// space or in a comment. What is never closed is one token, to the end.
std::vector<std::string_view> tokens_of(std::string_view script);

}  // namespace cubit::sql
