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
  for (ValueIndex& part : parts_) {
    part.seal();
  }
}

void KeyIndex::decode(std::size_t part, Rows ids, Column& values) const {
  if (parts_.size() == 1) {
    values.append_views(parts_.front().values(), ids);
    return;
  }
  Keys keys(layout_.words());
  keys.append(combinations_.keys(), ids);
  Buffer<std::uint32_t> part_ids(ids.size());
  keys.get(layout_[part], 0, part_ids);
  values.append_views(parts_[part].values(), Rows::list(part_ids));
}

}  // namespace cubit::build
