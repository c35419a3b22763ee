#include "storage/dependencies.hpp"

#include <numeric>

#include "storage/segment.hpp"

namespace cubit::storage {

/// A cuboid that has every pair of the two dimensions' codes that occurs in a cell.
struct Dependencies::Evidence {
  std::optional<Buffer<std::uint32_t>> prove(std::size_t from_codes) const {
    constexpr std::uint32_t kUnseen = UINT32_MAX;
    Buffer<std::uint32_t> table(from_codes, kUnseen);
    BlockReader reader;
    reader.open(*cuboid);
    // Neighbouring blocks share their leading codes, so blocks far apart refute a dependency soonest.
    const std::size_t blocks = cuboid->index().blocks();
    std::size_t step = blocks * 5 / 8;
    while (blocks > 1 && std::gcd(step, blocks) != 1) {
      ++step;
    }
    for (std::size_t visited = 0; visited < blocks; ++visited) {
      reader.seek(visited * step % blocks);
      const std::uint32_t* from = reader.codes(from_field);
      const std::uint32_t* to = reader.codes(to_field);
      for (std::size_t cell = 0; cell < reader.size(); ++cell) {
        if (table[from[cell]] != to[cell] && std::exchange(table[from[cell]], to[cell]) != kUnseen) {
          return std::nullopt;
        }
      }
    }
    std::ranges::replace(table, kUnseen, 0U);
    return table;
  }

  const StoredCuboid* cuboid;
  std::size_t from_field;
  std::size_t to_field;
};

std::optional<Dependencies::Evidence> Dependencies::smallest_evidence(std::size_t from,
                                                                      std::size_t to) const {
  const auto field_in = [&](const StoredCuboid& cuboid, std::size_t dimension) -> std::optional<std::size_t> {
    for (std::size_t field = 0; field < cuboid.dimensions().size(); ++field) {
      if (cuboid.dimensions()[field] == dimension ||
          is_seen_key_of(segment_.dimensions()[cuboid.dimensions()[field]],
                         segment_.dimensions()[dimension])) {
        return field;
      }
    }
    return std::nullopt;
  };
  std::optional<Evidence> best;
  for (const std::span<const StoredCuboid> cuboids : {segment_.lookups(), segment_.cuboids()}) {
    for (const StoredCuboid& cuboid : cuboids) {
      if (best && cuboid.cells() >= best->cuboid->cells()) {
        break;
      }
      const std::optional<std::size_t> from_field = field_in(cuboid, from);
      if (const std::optional<std::size_t> to_field = from_field ? field_in(cuboid, to) : std::nullopt) {
        best = {&cuboid, from_field.value(), *to_field};
      }
    }
  }
  return best;
}

const Buffer<std::uint32_t>* Dependencies::find(std::size_t from, std::size_t to, double max_cells) const {
  const std::size_t from_codes = segment_.dimensions()[from].size();
  if (from == to || from_codes < segment_.dimensions()[to].size()) {
    return nullptr;
  }
  const std::scoped_lock lock(mutex_);
  Finding& finding = findings_[{from, to}];
  if (!finding.settled && static_cast<double>(finding.cells_to_read) <= max_cells) {
    const std::optional<Evidence> evidence = smallest_evidence(from, to);
    finding.cells_to_read = evidence ? evidence->cuboid->cells() : 0;
    if (static_cast<double>(finding.cells_to_read) <= max_cells) {
      finding.table = evidence ? evidence->prove(from_codes) : std::nullopt;
      finding.settled = true;
    }
  }
  return finding.table ? &*finding.table : nullptr;
}

}  // namespace cubit::storage
