#include "storage/stored_cuboid.hpp"

#include "base/prefetch.hpp"
#include "measure/counts.hpp"

namespace cubit::storage {

StoredCuboid::StoredCuboid(const CheckedFile& file, const CuboidEntry& entry, const Footer& footer)
    : file_(file),
      entry_(entry),
      dictionaries_(footer.dimensions),
      states_(entry.lookup.empty() ? footer.states : std::span<const StateSpec>()),
      dimension_set_(entry.dimensions) {}

std::optional<std::size_t> StoredCuboid::field_of(std::size_t dimension) const {
  const auto found = std::ranges::find(dimensions(), dimension);
  return found == dimensions().end() ? std::nullopt
                                     : std::optional<std::size_t>(found - dimensions().begin());
}

/// Readers size their arrays by the footer, and index them by what the blocks hold.
void StoredCuboid::require_fit(const BlockIndex& index) const {
  std::uint64_t total = 0;
  for (std::size_t block = 0; block < index.blocks(); ++block) {
    total += index.cells(block);
  }
  ByteReader::expect(total == cells());
  for (std::size_t field = 0; field < dimensions().size(); ++field) {
    const DimensionEntry& dictionary = dictionaries_[dimensions()[field]];
    if (dictionary.meaning.empty()) {
      continue;  // A merge's scratch files, and its shares after the first, have cells alone.
    }
    const std::uint64_t codes = dictionary.values + (dictionary.has_null ? 1 : 0);
    for (std::size_t block = 0; block < index.blocks(); ++block) {
      const CodeExtent extent = index.extent(block, field);
      ByteReader::expect(extent.min <= extent.max && extent.max < codes);
    }
  }
}

const StoredCuboid::Loaded& StoredCuboid::loaded() const {
  return loaded_.get([&] {
    BlockIndex index(dimensions().size(), 1 + states_.size());
    index.read(file_.read(entry_.index), entry_.blocks);
    require_fit(index);
    std::vector<std::atomic<bool>> checked(index.blocks() * index.parts());
    return Loaded{std::move(index), std::move(checked)};
  });
}

ByteReader StoredCuboid::part(std::size_t block, std::size_t part) const {
  const auto& [index, checked] = loaded();
  std::atomic<bool>& is_checked = checked[block * index.parts() + part];
  if (is_checked.load(std::memory_order_relaxed)) {
    return file_.reread(index.part(block, part));
  }
  const ByteReader content = file_.read(index.part(block, part));
  is_checked.store(true, std::memory_order_relaxed);
  return content;
}

void StoredCuboid::prefetch(std::size_t block, std::size_t part) const {
  constexpr std::size_t kMaxBytes = 1 << 14;
  const std::span<const std::byte> bytes = file_.unchecked(index().part(block, part));
  for (std::size_t offset = 0; offset < std::min(bytes.size(), kMaxBytes); offset += kCacheLineBytes) {
    prefetch_far(&bytes[offset]);
  }
}

void BlockReader::open(const StoredCuboid& cuboid) {
  if (cuboid_ == nullptr || !std::ranges::equal(cuboid.states(), cuboid_->states())) {
    states_.clear();
    states_.resize(cuboid.states().size());
  }
  cuboid_ = &cuboid;
  extents_.resize(cuboid.dimensions().size());
  codes_.resize(std::max(codes_.size(), extents_.size()));
}

void BlockReader::seek(std::size_t block) {
  const BlockIndex& index = cuboid_->index();
  reads_ahead_ = visit_ > 0 && block == block_ + 1 && block + 1 < index.blocks();
  block_ = block;
  size_ = index.cells(block);
  ++visit_;
  for (std::size_t field = 0; field < extents_.size(); ++field) {
    extents_[field] = index.extent(block, field);
  }
}

ByteReader BlockReader::part(std::size_t part) const {
  // A block spans pages, at whose edges the processor's own prefetching stops.
  if (reads_ahead_) {
    cuboid_->prefetch(block_ + 1, part);
  }
  return cuboid_->part(block_, part);
}

const std::uint32_t* BlockReader::codes(std::size_t field) {
  auto& [codes, visit] = codes_[field];
  if (visit != visit_) {
    if (keys_.visit != visit_) {
      if (!keys_.content) {
        keys_.content = std::make_unique_for_overwrite<KeyUnpacker>();
      }
      keys_.content->start(part(0), size_, extents_);
      keys_.visit = visit_;
    }
    if (!codes) {
      codes = std::make_unique_for_overwrite<Block<std::uint32_t>>();
    }
    keys_.content->unpack(field, codes->data());
    visit = visit_;
  }
  return codes->data();
}

const States& BlockReader::states(std::size_t state) {
  auto& [decoded, visit] = states_[state];
  if (visit != visit_) {
    if (!decoded) {
      decoded = make_states(cuboid_->states()[state]);
    }
    ByteReader in = part(1 + state);
    decoded->load(in, size_, state == 0 ? nullptr : counts_of(states(0)).data());
    visit = visit_;
  }
  return *decoded;
}

}  // namespace cubit::storage
