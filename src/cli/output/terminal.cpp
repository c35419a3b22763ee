#include "cli/output/terminal.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cstdio>
#include <cwchar>
#include <cwctype>
#include <system_error>

#include "base/error.hpp"

namespace cubit::cli {
namespace {

std::size_t append_escaped(std::string& out, std::string_view bytes) {
  const std::size_t before = out.size();
  for (const unsigned char byte : bytes) {
    if (byte == '\n' || byte == '\t') {
      out += byte == '\n' ? "\\n" : "\\t";
    } else {
      out += fmt::format("\\x{:02x}", byte);
    }
  }
  return out.size() - before;
}

std::size_t append_unicode(std::string& out, std::string_view text) {
  // Text is UTF-8, whatever the user's locale says.
  static const locale_t kUtf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = ::uselocale(kUtf8);
  std::size_t width = 0;
  while (!text.empty()) {
    wchar_t letter = 0;
    std::mbstate_t state{};
    const std::size_t read = std::mbrtowc(&letter, text.data(), text.size(), &state);
    const bool valid = read > 0 && read <= text.size();
    const std::string_view bytes = text.substr(0, valid ? read : 1);
    if (valid && std::iswcntrl(letter) == 0) {
      out += bytes;
      width += std::abs(::wcwidth(letter));  // -1 for one that the library does not know.
    } else {
      width += append_escaped(out, bytes);
    }
    text.remove_prefix(bytes.size());
  }
  ::uselocale(previous);
  return width;
}

}  // namespace

std::size_t append_printable(std::string& out, std::string_view text) {
  if (!std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; })) {
    return append_unicode(out, text);
  }
  out += text;
  return text.size();
}

std::string printable_lines(std::string_view text) {
  std::string out;
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    append_printable(out, text.substr(0, end));
    out += '\n';
    text.remove_prefix(end + 1);
  }
  append_printable(out, text);
  return out;
}

void write_output(std::string_view bytes) {
  while (!bytes.empty()) {
    if (const ssize_t written = ::write(STDOUT_FILENO, bytes.data(), bytes.size()); written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno != EINTR) {
      throw UserError(ErrorCode::kIo, "Cannot write the output: {}.", std::generic_category().message(errno));
    }
  }
}

void say(std::string_view line) { write_output(printable_lines(line) + '\n'); }
void tell(std::string_view line) { std::fputs((printable_lines(line) + '\n').c_str(), stderr); }
void warn(std::string_view warning) { tell(fmt::format("Warning: {}", warning)); }

}  // namespace cubit::cli
