#include "build/encode/key_index.hpp"

namespace cubit::build {

KeyIndex::KeyIndex(std::span<const Type> types)
    : parts_(types.begin(), types.end()),
      layout_(std::vector<std::size_t>(types.size(), UINT32_MAX)),
      combinations_(layout_.words()) {}

Buffer<std::uint32_t> KeyIndex::insert(std::span<const Column> columns) {
  Buffer<std::uint32_t> ids(columns.front().size());
  const auto insert_part = [&](std::size_t part, std::uint32_t* part_ids) {
    parts_[part].insert(columns[part], Rows::range(0, ids.size()), part_ids);
  };
  if (parts_.size() == 1) {
    insert_part(0, ids.data());
  } else {
    combinations_.insert_in_order(combine(ids.size(), ids.data(), insert_part), ids.data());
  }
  return ids;
}

void KeyIndex::seal() {
  const std::size_t max_slots = std::min<std::size_t>((1 << 16) + std::size_t{8} * size(), INT32_MAX);
  std::size_t slots = 1;
  for (ValueIndex& part : parts_) {
    part.seal();
    slots = std::min(slots * (part.size() + std::size_t{1}), max_slots);
  }
  if (parts_.size() == 1 || slots == max_slots) {
    return;
  }
  Buffer<std::uint32_t> slot_of(size(), 0);
  Buffer<std::uint32_t> part_ids(size());
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    combinations_.keys().get(layout_[part], 0, part_ids);
    simd::kernels().push_digit(part_ids.data(), size(), parts_[part].size() + 1, 0, slot_of.data());
  }
  direct_.resize(slots, size());
  for (std::uint32_t key = 0; key < size(); ++key) {
    direct_[slot_of[key]] = key;
  }
}

Buffer<std::uint32_t> KeyIndex::part_ids(std::size_t part, Rows ids) const {
  Buffer<std::uint32_t> numbers(ids.size());
  if (parts_.size() == 1) {
    ids.for_each([&](std::size_t i, std::size_t id) { numbers[i] = id; });
    return numbers;
  }
  Keys keys(layout_.words());
  keys.append(combinations_.keys(), ids);
  keys.get(layout_[part], 0, numbers);
  return numbers;
}

void KeyIndex::decode(std::size_t part, Rows ids, Column& values) const {
  values.append_views(parts_[part].values(), Rows::list(part_ids(part, ids)));
}

}  // namespace cubit::build
