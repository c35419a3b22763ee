#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "server/pg/wire/error.hpp"

/// The protocol's integers, which are big-endian, and its strings, which end in a zero byte.
namespace cubit::pg {

template <std::integral Integer>
void store(char* target, Integer value) {
  for (std::size_t index = 0; index < sizeof(Integer); ++index) {
    target[index] =
        static_cast<char>(static_cast<std::uint64_t>(value) >> (8 * (sizeof(Integer) - 1 - index)));
  }
}

/// Here `Out` is a string or an Appender.
template <std::integral Integer, class Out>
void put(Out& out, Integer value) {
  std::array<char, sizeof(Integer)> bytes{};
  store(bytes.data(), value);
  out += std::string_view(bytes.data(), bytes.size());
}

/// Leaves out what follows a zero byte in `text`.
inline void put_string(std::string& out, std::string_view text) {
  out.append(text.substr(0, text.find('\0'))).push_back('\0');
}

/// Appends what `write` does, after its length; which counts its own 4 bytes in a message, but not in a
/// value.
template <class Out, class Write>
void put_sized(Out& out, bool counts_itself, Write&& write) {
  const std::size_t start = out.size();
  put<std::int32_t>(out, 0);
  write();
  store(out.data() + start, static_cast<std::int32_t>(out.size() - start - (counts_itself ? 0 : 4)));
}

/// Takes fields off the front of some bytes. Throws Error(`state`) rather than read past their end.
class Reader {
 public:
  explicit Reader(std::string_view bytes, std::string_view state = state::kProtocolViolation)
      : rest_(bytes), state_(state) {}

  std::string_view bytes(std::size_t count) {
    if (count > rest_.size()) {
      throw Error(state_, "A message or value ends too early.");
    }
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <std::integral Integer>
  Integer get() {
    std::uint64_t value = 0;
    for (const char byte : bytes(sizeof(Integer))) {
      value = value << 8 | static_cast<unsigned char>(byte);
    }
    return static_cast<Integer>(value);
  }

  std::string_view string() {
    const std::string_view text = bytes(rest_.find('\0'));
    rest_.remove_prefix(1);
    return text;
  }

  std::string_view rest() { return bytes(rest_.size()); }

  void expect_end() const {
    if (!rest_.empty()) {
      throw Error(state_, "A message or value has bytes after its end.");
    }
  }

 private:
  std::string_view rest_;
  std::string_view state_;
};

}  // namespace cubit::pg
