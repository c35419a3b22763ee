#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "base/buffer.hpp"
#include "base/text.hpp"

namespace cubit {

static_assert(std::endian::native == std::endian::little, "Stored numbers are little-endian");

/// Maps small numbers of either sign to small unsigned ones.
constexpr std::uint64_t zigzag(std::int64_t value) {
  return static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63);
}

class ByteWriter {
 public:
  std::span<const std::byte> bytes() const { return bytes_; }
  std::size_t size() const { return bytes_.size(); }
  void clear() { bytes_.clear(); }

  /// Room for `size` more bytes, valid until the next write.
  std::byte* extend(std::size_t size) { return bytes_.extend(size); }
  void append(std::span<const std::byte> bytes) { bytes_.append(bytes); }

  void fixed(std::uint64_t value) { std::memcpy(extend(sizeof(value)), &value, sizeof(value)); }

  /// LEB128: seven bits a byte, lowest first.
  void number(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
      bytes_.push_back(static_cast<std::byte>(value | 0x80));
    }
    bytes_.push_back(static_cast<std::byte>(value));
  }

  void signed_number(std::int64_t value) { number(zigzag(value)); }

  /// The size, then the bytes.
  void sized(std::span<const std::byte> bytes) {
    number(bytes.size());
    append(bytes);
  }

  void text(std::string_view text) { sized(std::as_bytes(std::span(text))); }

 private:
  Buffer<std::byte> bytes_;
};

/// Reads what ByteWriter wrote. Bytes that break the format are a UserError(kCorrupt).
class ByteReader {
 public:
  explicit ByteReader(std::span<const std::byte> bytes = {}) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }
  std::span<const std::byte> rest() const { return rest_; }

  /// Throws unless `holds`, a rule of the format.
  static void expect(bool holds) {
    if (!holds) [[unlikely]] {
      fail();
    }
  }

  std::span<const std::byte> take(std::size_t size) {
    expect(size <= rest_.size());
    const std::span<const std::byte> taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }

  std::uint64_t fixed() {
    std::uint64_t value = 0;
    std::memcpy(&value, take(sizeof(value)).data(), sizeof(value));
    return value;
  }

  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      expect(shift < 64);
      const auto byte = static_cast<std::uint64_t>(take(1)[0]);
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) {
        return value;
      }
    }
  }

  std::uint64_t number_up_to(std::uint64_t limit) {
    const std::uint64_t value = number();
    expect(value <= limit);
    return value;
  }

  /// The length of a list whose entries follow, each of at least one byte.
  std::size_t length() { return number_up_to(rest_.size()); }

  std::int64_t signed_number() {
    const std::uint64_t value = number();
    return static_cast<std::int64_t>(value >> 1 ^ -(value & 1));
  }

  std::span<const std::byte> sized() { return take(number()); }

  std::string_view text() {
    const std::span<const std::byte> bytes = sized();
    return as_text(bytes);
  }

 private:
  [[noreturn]] static void fail();

  std::span<const std::byte> rest_;
};

}  // namespace cubit
