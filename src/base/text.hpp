#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace cubit {

/// Names are compared as SQL compares them: ignoring the case of ASCII letters.
bool same_name(std::string_view left, std::string_view right);
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

/// The same memory, as characters.
inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// `name` as a quoted SQL identifier.
std::string quote_name(std::string_view name);

/// `text` as a SQL string literal.
std::string quote_text(std::string_view text);

std::string join(std::span<const std::string> parts, std::string_view separator);

/// " Did you mean 'x'?" for the candidate nearest to `name`, or nothing if there are no candidates.
std::string suggestion(std::string_view name, std::span<const std::string> candidates);

/// "1,234,567".
std::string with_commas(std::uint64_t number);

}  // namespace cubit
