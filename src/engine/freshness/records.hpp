#pragma once

#include <vector>

#include "catalog/streams.hpp"
#include "engine/definitions/project.hpp"

namespace cubit::engine {

/// What the metastore had on a cube at one moment.
struct CubeRecords {
  catalog::CubeSettings settings;
  std::vector<catalog::SegmentRecord> segments;
  catalog::Extents extents;
  std::vector<catalog::LookupCopy> lookup_copies;
  catalog::DictionaryFiles dictionaries;
  std::string database_check;  ///< See engine/freshness/database_check.hpp.
  catalog::StreamRows streams;
};

/// Throws Outdated unless `cube` is what the metastore defines.
void confirm_definition(catalog::Reader& reader, const Cube& cube);
CubeRecords read_records(Home& home, const Cube& cube);

/// Segments that end by this time are frozen.
Time frozen_until(const Home& home, const Cube& cube);

TimeSet ranges_of(std::span<const catalog::SegmentRecord> segments);

}  // namespace cubit::engine
