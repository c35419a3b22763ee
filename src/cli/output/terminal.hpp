#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace cubit::cli {

/// Appends `text` with every control character spelled out, so that data cannot steer a terminal.
/// Returns how many columns that takes.
std::size_t append_printable(std::string& out, std::string_view text);

/// The same, but line breaks stay.
std::string printable_lines(std::string_view text);

/// Writes to standard output at once. Throws UserError(kIo) if it cannot.
void write_output(std::string_view bytes);

/// Writes a line for people: to standard output, or to standard error.
void say(std::string_view line);
void tell(std::string_view line);
void warn(std::string_view warning);

/// Tells what a command has done, and returns its exit status.
template <class... Args>
int done(fmt::format_string<Args...> message, Args&&... args) {
  tell(fmt::format(message, std::forward<Args>(args)...));
  return 0;
}

}  // namespace cubit::cli
