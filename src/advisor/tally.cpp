#include "advisor/tally.hpp"

#include <algorithm>

namespace cubit::advisor {
namespace {

/// Those of the keys, then of each state.
std::vector<std::uint64_t> part_bytes(const storage::StoredCuboid& cuboid) {
  const storage::BlockIndex& index = cuboid.index();
  std::vector<std::uint64_t> bytes(index.parts());
  for (std::size_t part = 0; part < bytes.size(); ++part) {
    for (std::size_t block = 0; block < index.blocks(); ++block) {
      bytes[part] += index.part(block, part).size;
    }
  }
  return bytes;
}

std::uint64_t saved_by_runs(const storage::StoredCuboid& total, std::size_t state,
                            std::uint64_t stored_bytes) {
  storage::BlockReader reader;
  reader.open(total);
  std::uint64_t bits = 0;
  for (std::size_t block = 0; block < total.index().blocks(); ++block) {
    reader.seek(block);
    const Column counts = reader.states(state).finish({TypeId::kBigInt});
    for (const std::int64_t ids : counts.values<std::int64_t>()) {
      bits += ids;
    }
  }
  return std::max(bits / 8, stored_bytes) - stored_bytes;
}

}  // namespace

std::optional<double> mean_text_bytes(const storage::Dictionary& dictionary) {
  constexpr std::size_t kPagesRead = 4;
  if (dictionary.type().layout() != Layout::kString || dictionary.value_count() == 0) {
    return std::nullopt;
  }
  const std::size_t pages = (dictionary.value_count() + kBlockSize - 1) / kBlockSize;
  double bytes = 0;
  double values = 0;
  for (std::size_t page = 0; page < pages; page += pages / kPagesRead + 1) {
    const Column texts = dictionary.read_page(page);
    for (const std::string_view text : texts.values<std::string_view>()) {
      bytes += static_cast<double>(text.size());
      ++values;
    }
  }
  return bytes / values;
}

void Tally::add(const BoundCube& cube, const Segment& segment) {
  ++segments;
  rows += segment.source_rows();
  bytes += segment.bytes();
  std::vector<std::size_t> in_cube;
  for (const storage::Dictionary& dictionary : segment.dimensions()) {
    DictionarySize& size = dictionaries[dictionary.meaning()];
    size = {std::max<std::uint64_t>(size.most_values, dictionary.size()), size.bytes + dictionary.bytes(),
            size.text_bytes ? size.text_bytes : mean_text_bytes(dictionary)};
    const auto same = [&](const Dimension& dimension) {
      return dimension.expr.meaning == dictionary.meaning();
    };
    in_cube.push_back(std::ranges::find_if(cube.dimensions, same) - cube.dimensions.begin());
  }
  std::vector<std::uint64_t> by_state(segment.states().size());
  for (const storage::StoredCuboid& cuboid : segment.cuboids()) {
    Cuboid key;
    for (const std::uint32_t stored : cuboid.dimensions()) {
      if (in_cube[stored] < cube.dimensions.size()) {
        key.push_back(in_cube[stored]);
      }
    }
    const std::vector<std::uint64_t> parts = part_bytes(cuboid);
    StoredSize& size = cuboids[key];
    ++size.segments;
    size.cells += cuboid.cells();
    size.blocks += cuboid.index().blocks();
    size.key_bytes += parts.front();
    for (std::size_t state = 0; state < by_state.size(); ++state) {
      by_state[state] += parts[1 + state];
      size.state_bytes += parts[1 + state];
      size.set_bytes += is_set(segment.states()[state]) ? parts[1 + state] : 0;
      if (key.empty() && segment.states()[state].kind == StateKind::kIds) {
        size.saved_by_runs += saved_by_runs(cuboid, state, parts[1 + state]);
      }
    }
  }
  for (std::size_t state = 0; state < by_state.size(); ++state) {
    const StateSpec& spec = segment.states()[state];
    const auto known = std::ranges::find(state_bytes, spec, &std::pair<StateSpec, std::uint64_t>::first);
    (known == state_bytes.end() ? state_bytes.emplace_back(spec, 0) : *known).second += by_state[state];
  }
  for (const storage::StoredCuboid& seen : segment.lookups()) {
    lookup_bytes += part_bytes(seen).front();
  }
}

}  // namespace cubit::advisor
