#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time_range.hpp"

namespace cubit::source {

/// A message that gave no rows because something is wrong with it.
struct DeadLetter {
  std::int32_t partition = 0;
  std::int64_t offset = 0;
  Time timestamp = -1;
  std::string reason;
  std::string message;  ///< Its bytes if they are UTF-8 text, else their hexadecimal digits.
  bool is_hex = false;
  bool is_cut = false;
};

/// Keeps at most `max_bytes` of the message.
void keep_message(DeadLetter& letter, std::string_view bytes, std::size_t max_bytes);

/// A line of a dead-letter file, with its end. docs/kafka.md has the keys.
std::string to_json_line(const DeadLetter& letter);
DeadLetter parse_dead_letter(std::string_view line);

}  // namespace cubit::source
