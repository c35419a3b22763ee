#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/freshness/records.hpp"
#include "engine/reports.hpp"

/// Where the rest of the engine does otherwise for a streaming table, or for a cube of one.
namespace cubit::engine {

class Listings;
class ServedCube;
class Snapshot;

/// Throws kInvalidDefinition for a streaming lookup, and for settings that do not fit a cube's kind of fact
/// table.
void check_streams(const ProjectDefinition& project);
bool is_stream(const ProjectDefinition& project, const Text& table);

/// A SELECT of all that the table's topic holds when it runs.
std::string select_whole_topic(const Listings& listings, const Table& table, Control& control);

/// Another cube of the same streaming table that has older messages which `served` lacks; or null.
const Cube* cube_with_more_history(const Snapshot& snapshot, const ServedCube& served, Control& control);

/// The rows of a streaming table as of the last build of any of its cubes with the most history; with none
/// built, as of now.
struct StreamingRows {
  std::shared_ptr<const std::string> select;  ///< It can run for as long as it and the snapshot live.
  Time as_of = 0;
};
StreamingRows streaming_rows(const Snapshot& snapshot, const Table& table, Control& control);

/// Why the cube must not answer until its next build, if a lookup has changed; and what its answers should
/// say.
std::optional<Obstacle> judge_stream(Home& home, const Listings& listings, const Cube& cube,
                                     const CubeRecords& records, bool checks_lookups,
                                     std::vector<std::string>& warnings, Control& control);

/// By its offsets or its times.
std::string segment_name(const Cube& cube, TimeRange range);

/// Gives a listing of the ready segments their offsets, gaps and dead letters.
void describe_stream(const Cube& cube, const CubeRecords& records, SegmentListing& listing);

}  // namespace cubit::engine
