#pragma once

#include <string>
#include <string_view>

namespace cubit {

/// `bytes` as UTF-8, up to the first that are not a whole character of `encoding`, which is named as iconv
/// names it. Throws UserError(kInvalidArgument) for an unknown encoding.
std::string to_utf8(std::string_view bytes, const std::string& encoding);

bool is_utf8(std::string_view bytes);

}  // namespace cubit
