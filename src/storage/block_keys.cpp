#include "storage/block_keys.hpp"

namespace cubit::storage {
namespace {

std::uint64_t radix(CodeExtent extent) { return std::uint64_t{extent.max} - extent.min + 1; }

/// How many fields are digits of the leading number.
std::size_t count_leading(std::span<const CodeExtent> extents) {
  std::uint64_t product = 1;
  std::size_t fields = 0;
  while (fields < extents.size() && (product *= radix(extents[fields])) < std::uint64_t{1} << 31) {
    ++fields;
  }
  return fields;
}

void pack_gaps(std::span<const std::uint32_t> numbers, ByteWriter& out) {
  Block<std::uint32_t> gaps;
  for (std::size_t i = 1; i < numbers.size(); ++i) {
    gaps[i - 1] = numbers[i] - numbers[i - 1];
  }
  out.number(numbers.front());
  pack_integers(std::span<const std::uint32_t>(gaps.data(), numbers.size() - 1), out);
}

}  // namespace

std::vector<CodeExtent> pack_keys(const KeyLayout& layout, const Keys& keys, std::size_t first,
                                  std::size_t count, ByteWriter& out) {
  std::vector<CodeExtent> extents;
  Block<std::uint32_t> codes;
  Block<std::uint32_t> numbers{};
  ByteWriter trailing;
  ByteWriter part;
  for (const KeyField& field : layout.fields()) {
    keys.get(field, first, {codes.data(), count});
    const CodeExtent extent = extents.emplace_back(simd::kernels().extent_u32(codes.data(), count));
    if (count_leading(extents) == extents.size()) {
      simd::kernels().push_digit(codes.data(), count, radix(extent), extent.min, numbers.data());
    } else if (extent.min != extent.max) {
      part.clear();
      pack_integers(std::span<const std::uint32_t>(codes.data(), count), part);
      trailing.sized(part.bytes());
    }
  }
  part.clear();
  pack_gaps({numbers.data(), count}, part);
  out.sized(part.bytes());
  out.append(trailing.bytes());
  return extents;
}

void KeyUnpacker::start(ByteReader in, std::size_t count, std::span<const CodeExtent> extents) {
  in_ = in;
  count_ = count;
  extents_ = extents;
  leading_fields_ = count_leading(extents);
  has_numbers_ = false;
}

void KeyUnpacker::read_leading_number() {
  ByteReader gaps(ByteReader(in_).sized());
  numbers_[0] = gaps.number();
  unpack_integers(gaps, count_ - 1, numbers_.data() + 1);
  std::fill_n(numbers_.data() + count_, simd::kLanes, 0);
  simd::kernels().running_sum(numbers_.data(), count_, 0);
  has_numbers_ = true;
}

void KeyUnpacker::unpack(std::size_t field, std::uint32_t* codes) {
  const CodeExtent extent = extents_[field];
  if (extent.min == extent.max) {
    simd::kernels().fill(codes, count_, extent.min);
  } else if (field < leading_fields_) {
    if (!has_numbers_) {
      read_leading_number();
    }
    std::uint32_t stride = 1;
    for (std::size_t later = field + 1; later < leading_fields_; ++later) {
      stride *= radix(extents_[later]);
    }
    simd::kernels().digit(numbers_.data(), count_, stride, radix(extent), extent.min, codes);
  } else {
    ByteReader parts = in_;
    parts.sized();
    for (std::size_t earlier = leading_fields_; earlier < field; ++earlier) {
      if (radix(extents_[earlier]) > 1) {
        parts.sized();
      }
    }
    ByteReader part(parts.sized());
    unpack_integers(part, count_, codes);
    const CodeExtent found = simd::kernels().extent_u32(codes, count_);
    ByteReader::expect(extent.min <= found.min && found.max <= extent.max);
  }
}

}  // namespace cubit::storage
