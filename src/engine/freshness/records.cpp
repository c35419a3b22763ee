#include "engine/freshness/records.hpp"

#include "engine/freshness/database_check.hpp"

namespace cubit::engine {

void confirm_definition(catalog::Reader& reader, const Cube& cube) {
  if (reader.cube_version(cube.key) != cube.stored->version) {
    throw Outdated();
  }
}

CubeRecords read_records(Home& home, const Cube& cube) {
  return home.catalog().read([&](catalog::Reader& reader) {
    confirm_definition(reader, cube);
    return CubeRecords{
        reader.settings(cube.key),
        reader.segments(cube.key),
        reader.extents(cube.key),
        reader.lookup_copies(cube.key),
        reader.dictionaries(cube.key),
        stored_database_check(reader, cube),
        cube.fact().is_stream() ? catalog::read_stream_rows(reader, cube.key) : catalog::StreamRows()};
  });
}

Time frozen_until(const Home& home, const Cube& cube) {
  return cube.definition.freeze_after ? shifted(home.now(), -*cube.definition.freeze_after) : kOpenStart;
}

TimeSet ranges_of(std::span<const catalog::SegmentRecord> segments) {
  TimeSet ranges;
  for (const catalog::SegmentRecord& segment : segments) {
    ranges.add(segment.range);
  }
  return ranges;
}

}  // namespace cubit::engine
