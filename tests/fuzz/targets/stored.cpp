#include <array>
#include <numeric>

#include "base/hash.hpp"
#include "fuzz/target.hpp"
#include "measure/collections/id_sets.hpp"
#include "measure/collections/top_summaries.hpp"
#include "storage/segment.hpp"

namespace cubit::fuzz {
namespace {

/// The content of a section, whose checksum is first made right.
ByteReader reseal(std::span<std::byte> file, storage::Section section) {
  if (section.offset > file.size() || section.size > file.size() - section.offset ||
      section.size < storage::kChecksumBytes) {
    return ByteReader();
  }
  const std::span<std::byte> content = file.subspan(section.offset, section.size - storage::kChecksumBytes);
  const std::uint64_t checksum = hash_bytes(content);
  std::memcpy(content.data() + content.size(), &checksum, sizeof(checksum));
  return ByteReader(content);
}

/// Without this, nearly every change to a segment would end at a checksum.
void reseal_all(std::span<std::byte> file) {
  ByteReader::expect(file.size() >= storage::kTrailerBytes);
  const std::uint64_t start = ByteReader(file.last(storage::kTrailerBytes)).fixed();
  const storage::Footer footer =
      storage::read_footer(reseal(file, {start, file.size() - storage::kTrailerBytes - start}));
  for (const storage::DimensionEntry& dimension : footer.dimensions) {
    std::ranges::for_each(dimension.pages, [&](storage::Section page) { reseal(file, page); });
  }
  for (const storage::CuboidEntry& cuboid : footer.cuboids) {
    storage::BlockIndex index(cuboid.dimensions.size(),
                              1 + (cuboid.lookup.empty() ? footer.states.size() : 0));
    index.read(reseal(file, cuboid.index), cuboid.blocks);
    for (std::size_t part = 0; part < index.blocks() * index.parts(); ++part) {
      reseal(file, index.part(part / index.parts(), part % index.parts()));
    }
  }
}

/// Merges, finishes and stores states, as queries and merges of segments do.
void use_states(const StateSpec& spec, const States& states, std::size_t count) {
  const bool is_count = spec.kind <= StateKind::kNulls;
  const std::unique_ptr<States> merged = make_states(spec);
  merged->append(states, Rows::range(0, count));
  if (!is_count) {  // No file has counts whose sum could overflow, so that is not checked.
    merged->resize(count + 1);
    merged->merge_run(states, 0, count, count);
  }
  if (spec.kind == StateKind::kTop) {
    prove_leaders(merged->finish({TypeId::kBlob}), spec.input_type, 2, false);
  } else if (spec.kind == StateKind::kSum && spec.input_type.layout() != Layout::kDouble) {
    merged->finish({TypeId::kHugeInt});
  } else if (is_count || spec.kind == StateKind::kIds || spec.kind == StateKind::kHyperLogLog) {
    merged->finish({TypeId::kBigInt});
  } else if (spec.kind != StateKind::kDigest || spec.input_type.layout() != Layout::kString) {
    merged->finish(spec.input_type);
  }
  ByteWriter out;
  merged->store(is_count ? 0 : count, std::array<std::int64_t, 1>{1}, out);
}

void read_cuboid(const Segment& segment, const storage::StoredCuboid& cuboid) {
  storage::BlockReader reader;
  reader.open(cuboid);
  std::uint64_t cells = 0;
  for (std::size_t block = 0; block < cuboid.index().blocks(); ++block) {
    reader.seek(block);
    cells += reader.size();
    for (std::size_t field = 0; field < cuboid.dimensions().size(); ++field) {
      const storage::Dictionary& dictionary = segment.dimensions()[cuboid.dimensions()[field]];
      const std::span codes(reader.codes(field), reader.size());
      const auto [least, greatest] = std::ranges::minmax(codes);
      const storage::CodeExtent extent = reader.extent(field);
      ensure(extent.min <= least && greatest <= extent.max && extent.max < dictionary.size(),
             "scans index arrays by these codes");
      Column values(dictionary.type());
      dictionary.decode(Rows::list(codes), values);
    }
    for (std::size_t state = 0; state < cuboid.states().size(); ++state) {
      const StateSpec& spec = cuboid.states()[state];
      if (spec.kind == StateKind::kIds) {
        verify_id_sets(reader.states(state));
      }
      use_states(spec, reader.states(state), reader.size());
    }
  }
  ensure(cells == cuboid.cells(), "merges make room for this many cells");
}

const Target kSegment("segment", [](std::string_view input) {
  const std::span<const std::byte> given = std::as_bytes(std::span(input));
  std::vector<std::byte> bytes(given.begin(), given.end());
  accepts([&] { reseal_all(bytes); });
  const auto files = make_memory_file_system();
  files->create("segment")->write_at(0, bytes);
  const auto segment = Segment::open(*files, "segment");
  for (const auto cuboids : {segment->cuboids(), segment->lookups()}) {
    for (const storage::StoredCuboid& cuboid : cuboids) {
      read_cuboid(*segment, cuboid);
    }
  }
  if (segment->dimensions().size() >= 2) {
    segment->dependencies().find(0, 1, 1e5);
  }
  Control control;
  segment->verify(control);
});

/// A byte each for the kind, the type, the setting and the number of states, then one block of them.
const Target kStates("states", [](std::string_view input) {
  constexpr std::array kTypes = {TypeId::kBigInt, TypeId::kHugeInt, TypeId::kDouble, TypeId::kVarchar};
  const StateSpec spec{.kind = static_cast<StateKind>(take_byte(input)),
                       .input_type = {kTypes[take_byte(input) % kTypes.size()]},
                       .setting = take_byte(input)};
  const std::size_t count = 1 + take_byte(input);
  Block<std::int64_t> row_counts;
  std::iota(row_counts.begin(), row_counts.end(), 5000);
  // As a segment's footer has it, so that what is refused there is refused here.
  ByteWriter footer;
  storage::write_footer({.states = {{}, spec}}, footer);
  storage::read_footer(ByteReader(footer.bytes()));

  ByteReader in(std::as_bytes(std::span(input)));
  const std::unique_ptr<States> states = make_states(spec);
  states->load(in, count, row_counts.data());
  if (spec.kind == StateKind::kIds) {
    verify_id_sets(*states);
  }
  use_states(spec, *states, count);
});

}  // namespace
}  // namespace cubit::fuzz
