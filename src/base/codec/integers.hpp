#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/codec/bytes.hpp"
#include "base/simd/kernels.hpp"

/// The one integer encoding of segment files: bit-packed offsets from a base, with the few values that would
/// need many more bits patched in afterwards. The reader must know the count.
namespace cubit {

/// The most values that are packed together.
inline constexpr std::size_t kBlockSize = 2048;

/// Room for a block of values, and for what SIMD loops touch beyond it. Uninitialized.
template <class T>
struct alignas(64) Block : std::array<T, kBlockSize + simd::kLanes> {};

void pack_integers(std::span<const std::int64_t> values, ByteWriter& out);
void pack_integers(std::span<const std::uint32_t> values, ByteWriter& out);

/// Packs the differences between neighbours, which is smaller for values in order.
void pack_differences(std::span<const std::int64_t> values, ByteWriter& out);

void unpack_integers(ByteReader& in, std::size_t count, std::int64_t* values);

/// `values` must be padded, as a Block or a Buffer is.
void unpack_integers(ByteReader& in, std::size_t count, std::uint32_t* values);

void unpack_differences(ByteReader& in, std::size_t count, std::int64_t* values);

}  // namespace cubit
