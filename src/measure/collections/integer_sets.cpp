#include "measure/collections/integer_sets.hpp"

#include <numeric>

namespace cubit {

template class Collections<std::uint32_t>;

std::span<std::uint32_t> IntegerSets::sort_distinct(std::span<std::uint32_t> numbers) {
  if (std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end()) {
    return numbers;
  }
  simd::kernels().sort_u32(numbers.data(), numbers.size());
  std::size_t kept = 1;
  for (std::size_t i = 1; i < numbers.size(); ++i) {
    const bool is_new = numbers[i] != numbers[i - 1];
    numbers[kept] = numbers[i];
    kept += is_new ? 1 : 0;
  }
  return numbers.first(kept);
}

IntegerSets::Reduced IntegerSets::reduce(std::span<std::uint32_t> items,
                                         std::span<const Packed> parts) const {
  if (parts.empty()) {
    items = sort_distinct(items);
    if (items.size() <= max_listed_) {
      return {items.size()};
    }
  }
  return {0, unite(items, parts)};
}

// The first number of each list is stored apart from the gaps that follow it, which are far smaller.
void IntegerSets::store(std::size_t first, RowCounts row_counts, ByteWriter& out) const {
  settle();
  Block<std::uint32_t> sizes;
  Buffer<std::uint32_t> lowest;
  Buffer<std::uint32_t> gaps;
  std::vector<std::size_t> large;
  for (std::size_t cell = 0; cell < row_counts.size(); ++cell) {
    const std::span<const std::uint32_t> list = items(first + cell);
    sizes[cell] = list.size();
    if (!list.empty()) {
      lowest.push_back(list.front());
      std::transform(list.begin() + 1, list.end(), list.begin(), gaps.extend(list.size() - 1), std::minus());
    } else if (packed(first + cell) != nullptr) {
      large.push_back(cell);
    }
  }
  pack_integers(std::span<const std::uint32_t>(sizes.data(), row_counts.size()), out);
  for (const std::span<const std::uint32_t> numbers : {std::span(lowest), std::span(gaps)}) {
    for_each_stretch(numbers.size(), [&](std::size_t from, std::size_t count) {
      pack_integers(numbers.subspan(from, count), out);
    });
  }
  out.number(large.size());
  for (const std::size_t cell : large) {
    out.number(cell);
    out.number(packed(first + cell)->members);
    out.sized(packed(first + cell)->bytes);
  }
}

void IntegerSets::load(ByteReader& in, std::size_t count, const std::int64_t* /*row_counts*/) {
  Block<std::uint32_t> size_block;
  unpack_integers(in, count, size_block.data());
  const std::span<const std::uint32_t> sizes(size_block.data(), count);
  ByteReader::expect(simd::kernels().extent_u32(sizes.data(), count).max <= max_listed_);
  const std::span<std::uint32_t> numbers = assign(sizes, in);
  const std::size_t lists = count - std::ranges::count(sizes, 0);

  Block<std::uint32_t> lowest;
  for_each_stretch(
      lists, [&](std::size_t /*from*/, std::size_t taken) { unpack_integers(in, taken, lowest.data()); });
  // The gaps are unpacked at the end of the array, which the lists then fill from the start without
  // overtaking them.
  std::uint32_t* gap = numbers.data() + lists;
  for_each_stretch(numbers.size() - lists,
                   [&](std::size_t from, std::size_t taken) { unpack_integers(in, taken, gap + from); });
  std::uint32_t* next = numbers.data();
  for (const std::uint32_t* start = lowest.data(); const std::uint32_t size : sizes) {
    if (size > 0) {
      std::uint32_t number = *next++ = *start++;
      for (std::size_t i = 1; i < size; ++i) {
        *next++ = number += *gap++;
      }
    }
  }

  for (std::size_t left = in.number_up_to(count); left > 0; --left) {
    const std::size_t cell = in.number_up_to(count - 1);
    const std::uint64_t members = in.number();
    const std::span<const std::byte> bytes = in.sized();
    ByteReader::expect(sizes[cell] == 0 && is_whole(bytes));
    set_packed(cell, {nullptr, bytes, members});
  }
}

}  // namespace cubit
