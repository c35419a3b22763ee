#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace cubit {

/// XXH3. Stored in files, so it never changes.
std::uint64_t hash_bytes(std::span<const std::byte> bytes, std::uint64_t seed = 0);

inline std::uint64_t hash_text(std::string_view text, std::uint64_t seed = 0) {
  return hash_bytes(std::as_bytes(std::span(text)), seed);
}

/// A 128-bit hash in hexadecimal, safe to use as the identity of `text`.
std::string digest(std::string_view text);

}  // namespace cubit
