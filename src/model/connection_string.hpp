#pragma once

#include <algorithm>
#include <string_view>

#include "model/text/value.hpp"

namespace cubit {

/// The length of the value that `text` starts with, which ends at `separator`. As in an ODBC string, it may
/// be in braces, with }} for a brace. What connects and what masks secrets must agree on this.
inline std::size_t length_of_setting(std::string_view text, char separator) {
  std::size_t end = 0;
  if (trimmed(text).starts_with('{')) {
    for (end = text.find('}'); end != std::string_view::npos && text.substr(end).starts_with("}}");) {
      end = text.find('}', end + 2);
    }
  }
  return std::min(text.find(separator, end), text.size());
}

}  // namespace cubit
