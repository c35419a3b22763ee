// Highway compiles this file once for each instruction set. Only its headers are used: loading its shared
// library calibrates a timer for 3 ms, which would be a large part of a one-query command.

#include "base/simd/kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <vector>

#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/simd/kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/sort/traits-inl.h>
#include <hwy/contrib/sort/vqsort-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cubit::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;
using std::size_t;

constexpr hn::CappedTag<u32, kLanes> kWords;
constexpr size_t kStep = hn::MaxLanes(kWords);
constexpr size_t kRowBytes = kLanes * sizeof(u32);

u32 low_bits(unsigned width) { return ~u32{0} >> (32 - width); }

HWY_INLINE auto load_bytes(const std::byte* bytes) {
  decltype(hn::Zero(kWords)) vector;
  std::memcpy(&vector.raw, bytes, kStep * sizeof(u32));
  return vector;
}

void pack(const u32* values, size_t count, unsigned width, std::byte* packed) {
  const auto mask = hn::Set(kWords, low_bits(width));
  for (size_t lane = 0; lane < kLanes; lane += kStep) {
    std::byte* out = packed + lane * sizeof(u32);
    auto word = hn::Zero(kWords);
    unsigned used = 0;
    for (size_t row = 0; row < count; row += kLanes) {
      const auto value = hn::And(hn::LoadU(kWords, values + row + lane), mask);
      word = hn::Or(word, hn::ShiftLeftSame(value, static_cast<int>(used)));
      used += width;
      if (used >= 32) {
        std::memcpy(out, &word.raw, kStep * sizeof(u32));
        out += kRowBytes;
        used -= 32;
        word = used == 0 ? hn::Zero(kWords) : hn::ShiftRightSame(value, static_cast<int>(width - used));
      }
    }
    if (used > 0) {
      std::memcpy(out, &word.raw, kStep * sizeof(u32));
    }
  }
}

void unpack(const std::byte* packed, size_t count, unsigned width, u32 base, u32* values) {
  const auto mask = hn::Set(kWords, low_bits(width));
  const auto bases = hn::Set(kWords, base);
  for (size_t row = 0, bit = 0; row < count; row += kLanes, bit += width) {
    // A value lies in one word or straddles two. In the first case both loads are of the same word,
    // and the mask removes what the second adds, so there is no branch to mispredict.
    const std::byte* first = packed + bit / 32 * kRowBytes;
    const std::byte* last = packed + (bit + width - 1) / 32 * kRowBytes;
    const int shift = static_cast<int>(bit % 32);
    for (size_t lane = 0; lane < kLanes; lane += kStep) {
      const auto low = hn::ShiftRightSame(load_bytes(first + lane * sizeof(u32)), shift);
      const auto high = hn::ShiftLeftSame(load_bytes(last + lane * sizeof(u32)), -shift & 31);
      hn::StoreU(hn::Add(hn::And(hn::Or(low, high), mask), bases), kWords, values + row + lane);
    }
  }
}

void split(const i64* HWY_RESTRICT values, size_t count, i64 base, u32* HWY_RESTRICT low,
           u32* HWY_RESTRICT high) {
  for (size_t i = 0; i < count; ++i) {
    const u64 offset = static_cast<u64>(values[i]) - static_cast<u64>(base);
    low[i] = static_cast<u32>(offset);
    high[i] = static_cast<u32>(offset >> 32);
  }
}

void widen(const u32* HWY_RESTRICT low, const u32* HWY_RESTRICT high, size_t count, i64 base,
           i64* HWY_RESTRICT values) {
  if (high == nullptr) {
    for (size_t i = 0; i < count; ++i) {
      values[i] = static_cast<i64>(static_cast<u64>(base) + low[i]);
    }
  } else {
    for (size_t i = 0; i < count; ++i) {
      values[i] = static_cast<i64>(static_cast<u64>(base) + (low[i] | u64{high[i]} << 32));
    }
  }
}

/// The numbers of the lanes that are set, and then anything. Below AVX-512, Highway's Compress is several
/// times slower than a table of our own.
HWY_INLINE auto lanes_of(hn::Mask<std::remove_const_t<decltype(kWords)>> set) {
#if HWY_TARGET == HWY_AVX2
  static constexpr auto kLists = [] {
    std::array<std::array<u8, kStep>, 1U << kStep> lists{};
    for (size_t bits = 0; bits < lists.size(); ++bits) {
      for (size_t rest = bits, next = 0; rest != 0; rest &= rest - 1) {
        lists[bits][next++] = static_cast<u8>(std::countr_zero(rest));
      }
    }
    return lists;
  }();
  std::array<u8, sizeof(u64)> bits{};
  hn::StoreMaskBits(kWords, set, bits.data());
  return hn::PromoteTo(kWords, hn::LoadU(hn::Rebind<u8, decltype(kWords)>(), kLists[bits[0]].data()));
#else
  return hn::Compress(hn::Iota(kWords, 0), set);
#endif
}

size_t find_marks(const u8* marks, size_t count, u32* positions) {
  constexpr hn::Rebind<u8, decltype(kWords)> kBytes;
  size_t found = 0;
  size_t i = 0;
  for (; i + kStep <= count; i += kStep) {
    const auto set = hn::Ne(hn::PromoteTo(kWords, hn::LoadU(kBytes, marks + i)), hn::Zero(kWords));
    hn::StoreU(hn::Add(lanes_of(set), hn::Set(kWords, i)), kWords, positions + found);
    found += hn::CountTrue(kWords, set);
  }
  for (; i < count; ++i) {
    positions[found] = i;
    found += marks[i] != 0 ? 1 : 0;
  }
  return found;
}

/// Lists the positions in [first, count) that pass `test`, which is first run over a stretch as a plain loop.
template <class Test>
HWY_INLINE size_t find_where(size_t first, size_t count, u32* positions, Test test) {
  constexpr size_t kStretch = 512;
  u8 marks[kStretch];
  size_t found = 0;
  for (; first < count; first += kStretch) {
    const size_t size = std::min(kStretch, count - first);
    u8 any = 0;
    for (size_t i = 0; i < size; ++i) {
      any |= marks[i] = test(first + i) ? 1 : 0;
    }
    const size_t end = any == 0 ? found : found + find_marks(marks, size, positions + found);
    for (; found < end; ++found) {
      positions[found] += first;
    }
  }
  return found;
}

size_t find_outliers(const i64* values, size_t count, i64 base, unsigned width, u32* positions) {
  return find_where(0, count, positions, [=](size_t i) HWY_ATTR {
    return (static_cast<u64>(values[i]) - static_cast<u64>(base)) >> width != 0;
  });
}

size_t find_changes(const u32* values, size_t count, u32* positions) {
  return find_where(1, count, positions, [=](size_t i) HWY_ATTR { return values[i] != values[i - 1]; });
}

void running_sum(u32* values, size_t count, u32 start) {
#if HWY_TARGET == HWY_SCALAR
  for (size_t i = 0; i < count; ++i) {
    values[i] = start += values[i];
  }
#else
  const auto lanes = hn::Iota(kWords, 0);
  const auto last_lane = hn::IndicesFromVec(kWords, hn::Set(kWords, kStep - 1));
  auto carry = hn::Set(kWords, start);
  for (size_t i = 0; i < count; i += kStep) {
    auto sums = hn::LoadU(kWords, values + i);
    for (u32 distance = 1; distance < kStep; distance *= 2) {
      const auto apart = hn::Set(kWords, distance);
      const auto earlier = hn::IndicesFromVec(kWords, hn::Sub(hn::Max(lanes, apart), apart));
      sums = hn::Add(sums, hn::IfThenZeroElse(hn::Lt(lanes, apart), hn::TableLookupLanes(sums, earlier)));
    }
    hn::StoreU(hn::Add(sums, carry), kWords, values + i);
    carry = hn::Add(carry, hn::TableLookupLanes(sums, last_lane));
  }
#endif
}

/// Divides numbers below 2^31 by multiplying with the divisor's rounded-up reciprocal.
class Divider {
 public:
  explicit Divider(u32 divisor)
      : shift_(31 + std::bit_width(divisor - 1)), factor_(((u64{1} << shift_) + divisor - 1) / divisor) {}
  HWY_INLINE u32 operator()(u32 number) const { return static_cast<u32>(u64{number} * factor_ >> shift_); }

 private:
  u64 shift_;
  u32 factor_;
};

void digit(const u32* HWY_RESTRICT numbers, size_t count, u32 stride, u32 radix, u32 base,
           u32* HWY_RESTRICT digits) {
  const Divider by_stride(stride);
  const Divider by_radix(radix);
  for (size_t i = 0; i < count; ++i) {
    const u32 leading = by_stride(numbers[i] & INT32_MAX);  // Whatever a file holds, a digit is in range.
    digits[i] = base + leading - by_radix(leading) * radix;
  }
}

void push_digit(const u32* HWY_RESTRICT digits, size_t count, u32 radix, u32 base,
                u32* HWY_RESTRICT numbers) {
  for (size_t i = 0; i < count; ++i) {
    numbers[i] = numbers[i] * radix + digits[i] - base;
  }
}

void add_digit(const u32* HWY_RESTRICT digits, size_t count, u32 stride, u32* HWY_RESTRICT numbers) {
  for (size_t i = 0; i < count; ++i) {
    numbers[i] += digits[i] * stride;
  }
}

void add_multiple(const i64* HWY_RESTRICT terms, size_t count, i64 factor, i64* HWY_RESTRICT values) {
  for (size_t i = 0; i < count; ++i) {
    values[i] = static_cast<i64>(static_cast<u64>(values[i]) + static_cast<u64>(terms[i]) * factor);
  }
}

Int128 sum(const i64* values, size_t count) {
  i64 low = 0;
  i64 high = 0;
  for (size_t i = 0; i < count; ++i) {
    low += values[i] & 0xffffffff;
    high += values[i] >> 32;
  }
  return Int128{high} * (Int128{1} << 32) + low;
}

template <class T>
Extent<T> extent(const T* values, size_t count) {
  T min = std::numeric_limits<T>::max();
  T max = std::numeric_limits<T>::min();
  for (size_t i = 0; i < count; ++i) {
    min = values[i] < min ? values[i] : min;
    max = values[i] > max ? values[i] : max;
  }
  return {min, max};
}

void get_field(const u64* HWY_RESTRICT words, size_t count, unsigned shift, u64 mask,
               u32* HWY_RESTRICT codes) {
  for (size_t i = 0; i < count; ++i) {
    codes[i] = static_cast<u32>(words[i] >> shift & mask);
  }
}

void put_field(const u32* HWY_RESTRICT codes, size_t count, unsigned shift, u64* HWY_RESTRICT words) {
  for (size_t i = 0; i < count; ++i) {
    words[i] |= u64{codes[i]} << shift;
  }
}

void move_field(const u64* HWY_RESTRICT from, size_t count, unsigned from_shift, u64 mask, unsigned to_shift,
                u64* HWY_RESTRICT to) {
  for (size_t i = 0; i < count; ++i) {
    to[i] |= (from[i] >> from_shift & mask) << to_shift;
  }
}

void mix(const u64* HWY_RESTRICT words, size_t count, u64* HWY_RESTRICT hashes) {
  for (size_t i = 0; i < count; ++i) {
    const u64 stirred = (hashes[i] ^ words[i]) * 0x9e3779b97f4a7c15;
    hashes[i] = (stirred ^ stirred >> 32) * 0xd6e8feb86659fd93;
  }
}

void clamp_offsets(const i64* HWY_RESTRICT values, size_t count, i64 base, u32 limit,
                   u32* HWY_RESTRICT offsets) {
  for (size_t i = 0; i < count; ++i) {
    const u64 offset = static_cast<u64>(values[i]) - static_cast<u64>(base);
    offsets[i] = static_cast<u32>(offset < limit ? offset : limit);
  }
}

void fill(u32* values, size_t count, u32 value) {
  for (size_t i = 0; i < count; ++i) {
    values[i] = value;
  }
}

// Gather instructions are no faster than plain loads on current processors.
void look_up(const u32* table, const u32* indexes, size_t count, u32* values) {
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) {
    values[i] = table[indexes[i]];
  }
}

void mark_range(const u32* HWY_RESTRICT codes, size_t count, u32 first, u32 end, u8* HWY_RESTRICT marks) {
  for (size_t i = 0; i < count; ++i) {
    marks[i] |= codes[i] - first < end - first ? 1 : 0;
  }
}

void intersect(const u8* HWY_RESTRICT others, size_t count, u8* HWY_RESTRICT marks) {
  for (size_t i = 0; i < count; ++i) {
    marks[i] &= others[i];
  }
}

size_t rank_offsets(u32* HWY_RESTRICT offsets, size_t count, u64* HWY_RESTRICT bitmap, size_t words,
                    u32* HWY_RESTRICT ranks_before, u32* HWY_RESTRICT distinct) {
  for (size_t i = 0; i < count; ++i) {
    bitmap[offsets[i] / 64] |= u64{1} << offsets[i] % 64;
  }
  u32 total = 0;
  for (size_t word = 0; word < words; ++word) {
    ranks_before[word] = total;
    total += __builtin_popcountll(bitmap[word]);
  }
  for (size_t i = 0; i < count; ++i) {
    const u32 offset = offsets[i];
    const u64 lower_bits = bitmap[offset / 64] & ((u64{1} << offset % 64) - 1);
    distinct[offsets[i] = ranks_before[offset / 64] + __builtin_popcountll(lower_bits)] = offset;
  }
  return total;
}

template <class T>
void sort(T* values, size_t count) {
#if VQSORT_ENABLED
  using Order = hn::detail::SharedTraits<hn::detail::TraitsLane<hn::detail::OrderAscending<T>>>;
  if (count > 0) {  // Highway asserts it.
    hn::Sort(hn::SortTag<T>(), Order(), values, count, static_cast<T*>(nullptr));
  }
#else
  std::sort(values, values + count);
#endif
}

void raise(const u8* HWY_RESTRICT others, size_t count, u8* HWY_RESTRICT values) {
  for (size_t i = 0; i < count; ++i) {
    values[i] = std::max(values[i], others[i]);
  }
}

/// Compares the whole piece only where its first, middle and last bytes all agree.
size_t find_text(std::string_view text, std::string_view piece) {
  constexpr hn::ScalableTag<u8> kBytes;
  constexpr size_t kWidth = hn::MaxLanes(kBytes);
  const size_t last = piece.size() - 1;
  const auto* bytes = reinterpret_cast<const u8*>(text.data());
  const auto first_bytes = hn::Set(kBytes, static_cast<u8>(piece.front()));
  const auto middle_bytes = hn::Set(kBytes, static_cast<u8>(piece[last / 2]));
  const auto last_bytes = hn::Set(kBytes, static_cast<u8>(piece.back()));
  size_t start = 0;
  for (; start + last + kWidth <= text.size(); start += kWidth) {
    const auto ends_agree = hn::And(hn::Eq(hn::LoadU(kBytes, bytes + start), first_bytes),
                                    hn::Eq(hn::LoadU(kBytes, bytes + start + last), last_bytes));
    const auto agree = hn::And(ends_agree, hn::Eq(hn::LoadU(kBytes, bytes + start + last / 2), middle_bytes));
    if (hn::AllFalse(kBytes, agree)) {
      continue;
    }
    u64 bits = 0;
    hn::StoreMaskBits(kBytes, agree, reinterpret_cast<u8*>(&bits));
    for (; bits != 0; bits &= bits - 1) {
      if (const size_t at = start + std::countr_zero(bits); text.substr(at, piece.size()) == piece) {
        return at;
      }
    }
  }
  return std::min(text.find(piece, start), text.size());
}

constexpr Kernels kKernels = {
    .name = HWY_TARGET == HWY_AVX3   ? "avx512"
            : HWY_TARGET == HWY_AVX2 ? "avx2"
                                     : "baseline",
    .pack = pack,
    .unpack = unpack,
    .split = split,
    .widen = widen,
    .find_outliers = find_outliers,
    .running_sum = running_sum,
    .digit = digit,
    .push_digit = push_digit,
    .add_digit = add_digit,
    .add_multiple = add_multiple,
    .sum = sum,
    .extent_u32 = extent<u32>,
    .extent_u64 = extent<u64>,
    .extent_i64 = extent<i64>,
    .get_field = get_field,
    .put_field = put_field,
    .move_field = move_field,
    .mix = mix,
    .clamp_offsets = clamp_offsets,
    .fill = fill,
    .look_up = look_up,
    .mark_range = mark_range,
    .intersect = intersect,
    .find_marks = find_marks,
    .find_changes = find_changes,
    .rank_offsets = rank_offsets,
    .sort = sort<u64>,
    .sort_u32 = sort<u32>,
    .raise = raise,
    .find_text = find_text,
};

}  // namespace
}  // namespace cubit::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

// The one function that the sort needs from the shared library: it seeds the choice of pivots.
void hwy::Sorter::Fill24Bytes(const void* seed_heap, size_t seed_num, void* bytes) {
  const std::uint64_t seed[] = {std::bit_cast<std::uintptr_t>(seed_heap), seed_num, 0x9e3779b97f4a7c15};
  std::memcpy(bytes, seed, sizeof(seed));
}

namespace cubit::simd {

std::span<const Kernels* const> available() {
  static const std::vector<const Kernels*> kAvailable = [] {
    std::vector<const Kernels*> found;
#if HWY_TARGETS & HWY_AVX3
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq")) {
      found.push_back(&N_AVX3::kKernels);
    }
#endif
#if HWY_TARGETS & HWY_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma")) {
      found.push_back(&N_AVX2::kKernels);
    }
#endif
    found.push_back(&HWY_STATIC_DISPATCH(kKernels));
    return found;
  }();
  return kAvailable;
}

const Kernels& kernels() {
  static const Kernels& chosen = *[] {
    const char* wanted = std::getenv("CUBIT_SIMD");
    const auto named = std::ranges::find(available(), wanted == nullptr ? "" : wanted, &Kernels::name);
    return named == available().end() ? available().front() : *named;
  }();
  return chosen;
}

}  // namespace cubit::simd

#endif
