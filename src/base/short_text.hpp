#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/type.hpp"

/// Most values are short enough to handle as two overlapping pieces, without a call.
namespace cubit {

/// Gives `to`.
inline char* copy_text(std::string_view text, char* to) {
  const std::size_t size = text.size();
  const auto copy_ends = [&](std::size_t piece) {
    std::memcpy(to, text.data(), piece);
    std::memcpy(to + size - piece, text.data() + size - piece, piece);
  };
  if (size > 32) {
    std::memcpy(to, text.data(), size);
  } else if (size >= 16) {
    copy_ends(16);
  } else if (size >= 8) {
    copy_ends(8);
  } else if (size >= 4) {
    copy_ends(4);
  } else if (size > 0) {
    copy_ends(1);
    to[size / 2] = text[size / 2];
  }
  return to;
}

inline bool same_text(std::string_view left, std::string_view right) {
  const std::size_t size = left.size();
  const auto ends_equal = [&]<class Word>(Word) {
    const auto difference_at = [&](std::size_t at) {
      Word words[2];
      std::memcpy(&words[0], left.data() + at, sizeof(Word));
      std::memcpy(&words[1], right.data() + at, sizeof(Word));
      return words[0] ^ words[1];
    };
    return (difference_at(0) | difference_at(size - sizeof(Word))) == 0;
  };
  if (size != right.size()) {
    return false;
  }
  if (size >= 8 && size <= 16) {
    return ends_equal(std::uint64_t{});
  }
  if (size > 16 && size <= 32) {
    return ends_equal(UInt128{});
  }
  return size >= 4 && size < 8 ? ends_equal(std::uint32_t{}) : left == right;
}

}  // namespace cubit
