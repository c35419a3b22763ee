#pragma once

#include <cstddef>

#include "base/buffer.hpp"

namespace cubit {

inline constexpr std::size_t kCacheLineBytes = 64;

inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  // GCC takes a function that only prefetches for one without effects, and drops the call.
  asm volatile("");
}

/// For what is needed later than the first-level cache would keep it.
inline void prefetch_far(const void* address) {
  __builtin_prefetch(address, 0, 2);
  asm volatile("");
}

/// Call before `touches` accesses at random places of `table`. If they will reach most of it, reading it
/// in order first is several times faster than missing the cache on each line.
template <class T>
void prefetch_if_mostly_touched(const Buffer<T>& table, std::size_t touches) {
  constexpr std::size_t kMinTouches = 4096;
  const std::size_t lines = table.size() * sizeof(T) / kCacheLineBytes;
  for (std::size_t line = 0; touches >= kMinTouches && touches >= lines && line < lines; ++line) {
    prefetch(reinterpret_cast<const char*>(table.data()) + line * kCacheLineBytes);
  }
}

}  // namespace cubit
