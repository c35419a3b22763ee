#include "base/codec/integers.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"

namespace cubit {
namespace {

/// Lists this short are plain numbers: packing takes whole rows of lanes.
constexpr std::size_t kShortList = 8;
constexpr std::size_t kSampleSize = 128;

/// What a patch is charged beyond its value's own bits: its position, and being slow to read.
constexpr unsigned kPatchBits = 16;

struct Frame {
  std::int64_t base;
  unsigned width;
};

std::int64_t minus(std::int64_t left, std::int64_t right) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) - static_cast<std::uint64_t>(right));
}

/// Tries, on a sample, frames that start at the minimum and frames centred on the median.
Frame choose_frame(std::span<const std::int64_t> values, Frame whole) {
  std::array<std::int64_t, kSampleSize> sample;
  const std::size_t size = std::min(values.size(), kSampleSize);
  for (std::size_t i = 0; i < size; ++i) {
    // A prime step, since a regular one would keep hitting the same spot of periodic keys.
    sample[i] = values[size == values.size() ? i : i * 7919 % values.size()];
  }
  const std::size_t few = std::min<std::size_t>(size, 15);
  std::nth_element(sample.begin(), sample.begin() + few / 2, sample.begin() + few);
  const std::int64_t median = sample[few / 2];

  Frame best = whole;
  std::size_t best_bits = size * whole.width;
  for (const bool centred : {false, true}) {
    std::array<std::uint8_t, 65> needing{};
    for (std::size_t i = 0; i < size; ++i) {
      const std::uint64_t offset = centred ? zigzag(minus(sample[i], median)) : minus(sample[i], whole.base);
      ++needing[std::min<unsigned>(std::bit_width(offset), whole.width)];
    }
    std::size_t patches = 0;
    std::size_t excess_bits = 0;
    for (unsigned width = whole.width; width-- > 0;) {
      patches += needing[width + 1];
      excess_bits += patches;
      const std::size_t bits = size * width + excess_bits + (patches + 1) * kPatchBits;
      if (bits < best_bits && patches * 3 <= size) {
        best = {centred ? minus(median, std::int64_t(std::uint64_t{1} << width >> 1)) : whole.base, width};
        best_bits = bits;
      }
    }
  }
  return best;
}

void pack_planes(std::span<const std::int64_t> values, Frame frame, ByteWriter& out) {
  Block<std::uint32_t> low;
  Block<std::uint32_t> high;
  simd::kernels().split(values.data(), values.size(), frame.base, low.data(), high.data());
  const auto pack_plane = [&](Block<std::uint32_t>& plane, unsigned width) {
    std::fill_n(plane.data() + values.size(), simd::kLanes, 0);
    simd::kernels().pack(plane.data(), values.size(), width,
                         out.extend(simd::packed_bytes(values.size(), width)));
  };
  if (frame.width > 0) {
    pack_plane(low, std::min(frame.width, 32U));
  }
  if (frame.width > 32) {
    pack_plane(high, frame.width - 32);
  }
}

void pack_patches(std::span<const std::int64_t> values, Frame frame, std::span<const std::uint32_t> positions,
                  ByteWriter& out) {
  Block<std::int64_t> list;
  for (std::size_t i = 0; i < positions.size(); ++i) {
    list[i] = positions[i] - (i == 0 ? 0 : positions[i - 1]);
  }
  pack_integers(std::span<const std::int64_t>(list.data(), positions.size()), out);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    list[i] = minus(values[positions[i]], frame.base) >> frame.width;
  }
  pack_integers(std::span<const std::int64_t>(list.data(), positions.size()), out);
}

void unpack_plane(ByteReader& in, std::size_t count, unsigned width, std::uint32_t base,
                  std::uint32_t* values) {
  if (width == 0) {
    simd::kernels().fill(values, count, base);
  } else {
    simd::kernels().unpack(in.take(simd::packed_bytes(count, width)).data(), count, width, base, values);
  }
}

void unpack_planes(ByteReader& in, std::size_t count, Frame frame, std::uint32_t* values) {
  ByteReader::expect(frame.width <= 32);
  unpack_plane(in, count, frame.width, static_cast<std::uint32_t>(frame.base), values);
}

void unpack_planes(ByteReader& in, std::size_t count, Frame frame, std::int64_t* values) {
  Block<std::uint32_t> low;
  Block<std::uint32_t> high;
  unpack_plane(in, count, std::min(frame.width, 32U), 0, low.data());
  if (frame.width > 32) {
    unpack_plane(in, count, frame.width - 32, 0, high.data());
  }
  simd::kernels().widen(low.data(), frame.width > 32 ? high.data() : nullptr, count, frame.base, values);
}

template <class T>
void unpack(ByteReader& in, std::size_t count, T* values) {
  if (count <= kShortList) {
    std::generate_n(values, count, [&] { return static_cast<T>(in.signed_number()); });
    return;
  }
  ByteReader::expect(count <= kBlockSize);
  const Frame frame{in.signed_number(), static_cast<unsigned>(in.number_up_to(64))};
  const std::size_t patches = in.number_up_to(frame.width == 64 ? 0 : count / 2);
  unpack_planes(in, count, frame, values);
  if (patches == 0) {
    return;
  }

  Block<std::uint32_t> gaps;
  Block<std::int64_t> high;
  unpack(in, patches, gaps.data());
  unpack(in, patches, high.data());
  for (std::size_t i = 0, position = 0; i < patches; ++i) {
    position += gaps[i];
    ByteReader::expect(position < count);
    const std::uint64_t patch = static_cast<std::uint64_t>(high[i]) << frame.width;
    values[position] = static_cast<T>(static_cast<std::uint64_t>(values[position]) + patch);
  }
}

}  // namespace

void pack_integers(std::span<const std::int64_t> values, ByteWriter& out) {
  if (values.size() <= kShortList) {
    std::ranges::for_each(values, [&](std::int64_t value) { out.signed_number(value); });
    return;
  }
  ensure(values.size() <= kBlockSize, "too many integers for one block");
  const auto [min, max] = simd::kernels().extent_i64(values.data(), values.size());
  const Frame whole{min, static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(minus(max, min))))};
  Frame frame = whole.width == 0 ? whole : choose_frame(values, whole);

  Block<std::uint32_t> outliers;
  std::size_t patches = 0;
  if (frame.width < whole.width) {
    patches =
        simd::kernels().find_outliers(values.data(), values.size(), frame.base, frame.width, outliers.data());
  }
  if (patches > values.size() / 2) {
    frame = whole;
    patches = 0;
  }
  out.signed_number(frame.base);
  out.number(frame.width);
  out.number(patches);
  pack_planes(values, frame, out);
  pack_patches(values, frame, {outliers.data(), patches}, out);
}

void pack_integers(std::span<const std::uint32_t> values, ByteWriter& out) {
  Block<std::int64_t> wide;
  simd::kernels().widen(values.data(), nullptr, values.size(), 0, wide.data());
  pack_integers(std::span<const std::int64_t>(wide.data(), values.size()), out);
}

void pack_differences(std::span<const std::int64_t> values, ByteWriter& out) {
  Block<std::int64_t> differences;
  for (std::size_t i = 0; i < values.size(); ++i) {
    differences[i] = minus(values[i], i == 0 ? 0 : values[i - 1]);
  }
  pack_integers(std::span<const std::int64_t>(differences.data(), values.size()), out);
}

void unpack_integers(ByteReader& in, std::size_t count, std::int64_t* values) { unpack(in, count, values); }

void unpack_integers(ByteReader& in, std::size_t count, std::uint32_t* values) { unpack(in, count, values); }

void unpack_differences(ByteReader& in, std::size_t count, std::int64_t* values) {
  unpack(in, count, values);
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = static_cast<std::int64_t>(sum += static_cast<std::uint64_t>(values[i]));
  }
}

}  // namespace cubit
