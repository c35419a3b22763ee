#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/type.hpp"

namespace cubit::simd {

/// Packed integers are interleaved over this many 32-bit lanes, whatever the processor's vector width.
inline constexpr std::size_t kLanes = 16;

/// The bytes that `count` values of `width` bits take when packed.
constexpr std::size_t packed_bytes(std::size_t count, unsigned width) {
  const std::size_t rows = (count + kLanes - 1) / kLanes;
  return (rows * width + 31) / 32 * kLanes * sizeof(std::uint32_t);
}

template <class T>
struct Extent {
  T min;
  T max;
};

/// The hot loops, compiled for one instruction set. Each takes `count` elements. Those marked "padded"
/// touch their 32-bit arrays up to the next multiple of kLanes, which a Buffer allows.
struct Kernels {
  using u8 = std::uint8_t;
  using u32 = std::uint32_t;
  using u64 = std::uint64_t;
  using i64 = std::int64_t;
  using size = std::size_t;

  std::string_view name;

  /// Keeps the low `width` (1 to 32) bits of each value. Padded, with zeros.
  void (*pack)(const u32* values, size count, unsigned width, std::byte* packed);
  /// values = base + the packed bits. Padded.
  void (*unpack)(const std::byte* packed, size count, unsigned width, u32 base, u32* values);
  /// Splits values - base into its halves.
  void (*split)(const i64* values, size count, i64 base, u32* low, u32* high);
  /// values = base + low + (high << 32). `high` may be null.
  void (*widen)(const u32* low, const u32* high, size count, i64 base, i64* values);
  /// Lists the positions at which values - base does not fit `width` (below 64) unsigned bits. Padded.
  size (*find_outliers)(const i64* values, size count, i64 base, unsigned width, u32* positions);

  /// Replaces each value with start plus the sum up to and including it. Padded.
  void (*running_sum)(u32* values, size count, u32 start);
  /// digits = base + numbers / stride % radix, for numbers below 2^31.
  void (*digit)(const u32* numbers, size count, u32 stride, u32 radix, u32 base, u32* digits);
  /// numbers = numbers * radix + digits - base.
  void (*push_digit)(const u32* digits, size count, u32 radix, u32 base, u32* numbers);
  /// numbers += digits * stride, wrapping around.
  void (*add_digit)(const u32* digits, size count, u32 stride, u32* numbers);
  /// values += factor * terms, wrapping around.
  void (*add_multiple)(const i64* terms, size count, i64 factor, i64* values);
  /// For fewer than 2^31 values.
  Int128 (*sum)(const i64* values, size count);
  Extent<u32> (*extent_u32)(const u32* values, size count);
  Extent<u64> (*extent_u64)(const u64* values, size count);
  Extent<i64> (*extent_i64)(const i64* values, size count);

  /// codes = words >> shift & mask.
  void (*get_field)(const u64* words, size count, unsigned shift, u64 mask, u32* codes);
  /// words |= codes << shift.
  void (*put_field)(const u32* codes, size count, unsigned shift, u64* words);
  /// to |= (from >> from_shift & mask) << to_shift.
  void (*move_field)(const u64* from, size count, unsigned from_shift, u64 mask, unsigned to_shift, u64* to);

  /// Stirs `words` into `hashes`, whose high bits then depend on every bit.
  void (*mix)(const u64* words, size count, u64* hashes);
  /// offsets = min(values - base, limit), unsigned.
  void (*clamp_offsets)(const i64* values, size count, i64 base, u32 limit, u32* offsets);
  /// values = value.
  void (*fill)(u32* values, size count, u32 value);
  /// values = table[indexes]; the two may be the same array.
  void (*look_up)(const u32* table, const u32* indexes, size count, u32* values);
  /// marks |= first <= codes < end.
  void (*mark_range)(const u32* codes, size count, u32 first, u32 end, u8* marks);
  /// marks &= others.
  void (*intersect)(const u8* others, size count, u8* marks);
  /// Lists the positions of the marks that are set. Padded.
  size (*find_marks)(const u8* marks, size count, u32* positions);
  /// Lists the positions, from 1, at which a value differs from the one before. Padded.
  size (*find_changes)(const u32* values, size count, u32* positions);

  /// Replaces each of `offsets` with its rank among the distinct ones, lists those in order and gives their
  /// number. `bitmap` is zeros, a bit for every possible offset in `words` words, as many as `scratch` has.
  size (*rank_offsets)(u32* offsets, size count, u64* bitmap, size words, u32* scratch, u32* distinct);
  void (*sort)(u64* values, size count);
  void (*sort_u32)(u32* values, size count);
  /// values = max(values, others).
  void (*raise)(const u8* others, size count, u8* values);
  /// Where `piece`, which is not empty, first occurs in `text`; or the size of that.
  size (*find_text)(std::string_view text, std::string_view piece);
};

/// The kernels that this processor can run, fastest first.
std::span<const Kernels* const> available();

/// The fastest, unless the environment variable CUBIT_SIMD names another ("avx2", "baseline").
const Kernels& kernels();

}  // namespace cubit::simd
