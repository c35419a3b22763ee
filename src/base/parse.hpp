#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>

/// Small steps of taking text apart.
namespace cubit {

/// The number that all of `text` spells, if `Number` holds it. It takes no spaces and no plus sign.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// Removes and returns what comes before position `end`, which may be npos, and drops the character there.
inline std::string_view take_until(std::string_view& text, std::size_t end) {
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

inline std::string_view take_line(std::string_view& text) { return take_until(text, text.find('\n')); }

/// What some programs put at the start of UTF-8 text.
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

}  // namespace cubit
