#include "model/text/encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <cstdint>

#include <simdjson.h>
#include "base/error.hpp"

namespace cubit {

std::string to_utf8(std::string_view bytes, const std::string& encoding) {
  std::string text(bytes.size() * 4, '\0');
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw UserError(ErrorCode::kInvalidArgument, "The encoding '{}' is unknown.", encoding);
  }
  char* from = const_cast<char*>(bytes.data());
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv(converter, nullptr, nullptr, &to, &room);  // Some encodings hold a letter back for its accent.
  iconv_close(converter);
  text.resize(text.size() - room);
  return text;
}

bool is_utf8(std::string_view bytes) {
  constexpr std::size_t kShort = 32;
  const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
  return (bytes.size() < kShort && std::ranges::all_of(bytes, is_ascii)) || simdjson::validate_utf8(bytes);
}

}  // namespace cubit
