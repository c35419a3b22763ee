#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/type.hpp"

/// A value as a sequence of 64-bit words that compare as the values do, for radix sorts. `depth` counts the
/// words from 0.
namespace cubit {

constexpr std::uint64_t order_word(std::int64_t value, std::size_t /*depth*/ = 0) {
  return static_cast<std::uint64_t>(value) ^ (std::uint64_t{1} << 63);
}

/// It has two words.
constexpr std::uint64_t order_word(Int128 value, std::size_t depth) {
  return depth == 0 ? order_word(static_cast<std::int64_t>(value >> 64)) : static_cast<std::uint64_t>(value);
}

/// The two zeros tie, and so do all NaNs, which come last.
inline std::uint64_t order_word(double value, std::size_t /*depth*/ = 0) {
  if (std::isnan(value)) {
    return ~std::uint64_t{0};
  }
  const auto bits = std::bit_cast<std::int64_t>(value + 0.0);
  return order_word(bits ^ (bits < 0 ? INT64_MAX : 0));
}

inline double double_of_order_word(std::uint64_t word) {
  const auto bits = static_cast<std::int64_t>(word ^ (std::uint64_t{1} << 63));
  return std::bit_cast<double>(bits ^ (bits < 0 ? INT64_MAX : 0));
}

/// A string's word holds this many of its bytes, then how many of them exist, plus one if more follow.
inline constexpr std::size_t kBytesInOrderWord = 7;

/// The words before `depth` must not reach past the end of `text`.
inline std::uint64_t order_word(std::string_view text, std::size_t depth) {
  static_assert(std::endian::native == std::endian::little);
  text.remove_prefix(depth * kBytesInOrderWord);
  std::uint64_t word = 0;
  if (text.size() > kBytesInOrderWord) {
    std::memcpy(&word, text.data(), sizeof word);
    return (__builtin_bswap64(word) & ~std::uint64_t{0xFF}) | (kBytesInOrderWord + 1);
  }
  for (std::size_t index = 0; index < text.size(); ++index) {
    word |= std::uint64_t{static_cast<unsigned char>(text[index])} << (56 - 8 * index);
  }
  return word | text.size();
}

}  // namespace cubit
