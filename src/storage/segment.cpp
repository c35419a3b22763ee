#include "storage/segment.hpp"

#include <algorithm>

#include "measure/collections/id_sets.hpp"

namespace cubit {
namespace {

template <class List, class Wanted, class Projection>
std::optional<std::size_t> position_of(const List& list, const Wanted& wanted, Projection projection) {
  const auto found = std::ranges::find(list, wanted, projection);
  return found == list.end() ? std::nullopt : std::optional<std::size_t>(found - list.begin());
}

}  // namespace

Segment::Segment(FileSystem& files, const std::string& path)
    : file_(files, path), footer_(storage::read_footer(file_.read(file_.footer()))) {
  dimensions_.reserve(footer_.dimensions.size());
  for (const storage::DimensionEntry& entry : footer_.dimensions) {
    dimensions_.emplace_back(file_, entry);
  }
  std::ranges::stable_sort(footer_.cuboids, {}, &storage::CuboidEntry::cells);
  cuboids_.reserve(footer_.cuboids.size());
  for (const storage::CuboidEntry& entry : footer_.cuboids) {
    (entry.lookup.empty() ? cuboids_ : lookups_).emplace_back(file_, entry, footer_);
  }
  std::vector<bool> in_a_cuboid(dimensions_.size());
  for (const storage::StoredCuboid& cuboid : cuboids_) {
    for (const std::uint32_t dimension : cuboid.dimensions()) {
      if (!in_a_cuboid[dimension]) {
        in_a_cuboid[dimension] = true;
        cuboid_dimensions_.push_back(dimension);
      }
    }
  }
}

std::uint64_t Segment::cells() const {
  std::uint64_t total = 0;
  for (const storage::StoredCuboid& cuboid : cuboids_) {
    total += cuboid.cells();
  }
  return total;
}

std::optional<std::size_t> Segment::find_dimension(std::string_view meaning) const {
  return position_of(footer_.dimensions, meaning, &storage::DimensionEntry::meaning);
}

std::optional<std::size_t> Segment::find_state(const StateSpec& state) const {
  return position_of(footer_.states, state, std::identity());
}

const storage::StoredCuboid* Segment::find_lookup(std::string_view join) const {
  const std::optional<std::size_t> found = position_of(lookups_, join, &storage::StoredCuboid::lookup);
  return found ? &lookups_[*found] : nullptr;
}

void Segment::verify(Control& control) const {
  constexpr std::size_t kBlocksBetweenReleases = 1024;
  for (const storage::DimensionEntry& dimension : footer_.dimensions) {
    for (const auto* pages : {&dimension.pages, &dimension.guide}) {
      std::ranges::for_each(*pages, [&](storage::Section page) { file_.read(page); });
    }
  }
  for (const auto* list : {&cuboids_, &lookups_}) {
    for (const storage::StoredCuboid& cuboid : *list) {
      const storage::BlockIndex& index = cuboid.index();
      storage::BlockReader reader;
      reader.open(cuboid);
      for (std::size_t block = 0; block < index.blocks(); ++block) {
        control.check();
        if (block % kBlocksBetweenReleases == kBlocksBetweenReleases - 1) {
          file_.release();
        }
        for (std::size_t part = 0; part < index.parts(); ++part) {
          file_.read(index.part(block, part));
        }
        reader.seek(block);
        for (std::size_t state = 0; state < cuboid.states().size(); ++state) {
          if (cuboid.states()[state].kind == StateKind::kIds) {
            verify_id_sets(reader.states(state));
          }
        }
      }
    }
  }
}

std::string matched_meaning(std::string_view join) { return std::string("matched ").append(join); }

std::string seen_key_meaning(std::string_view join, std::size_t part, std::string_view foreign) {
  return fmt::format("key {} {}\n{}", join, part, foreign);
}

bool is_seen_key_of(const storage::Dictionary& key, const storage::Dictionary& dimension) {
  const std::string_view meaning = key.meaning();
  return key.content_hash() == dimension.content_hash() && key.size() == dimension.size() &&
         meaning.starts_with("key ") && meaning.substr(meaning.find('\n') + 1) == dimension.meaning();
}

}  // namespace cubit
