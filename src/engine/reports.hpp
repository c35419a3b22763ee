#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/job.hpp"
#include "query/cuboid_read.hpp"

/// What the Engine answers with.
namespace cubit::engine {

struct ApplyReport {
  std::string project;
  std::vector<std::string> changes;   ///< A line for each object that is created or changed.
  std::vector<std::string> discards;  ///< A line for each loss of built data; these need `force`.
};

/// Where a statement's fact rows came from.
enum class Route : std::uint8_t {
  kCube,    ///< Segments alone.
  kLookup,  ///< It needs none: it reads only lookup tables, or no table.
  kSource,  ///< The source alone.
  kMixed,   ///< Some from segments, some from the source.
};
std::string_view name_of(Route route);

using query::CuboidRead;

/// Why a cube did not answer, or why part of its rows came from the source.
struct Obstacle {
  std::string cube;  ///< Empty if it concerns none in particular.
  std::string reason;
  std::string remedy;  ///< Empty if there is none.
};

/// All three, in a line.
std::string describe(const Obstacle& obstacle);

/// What an aggregation asks of the dimensions of a cube that it matches: a bit for each.
struct DimensionUse {
  std::string cube;  ///< Empty if it matches none.
  std::uint64_t grouped = 0;
  std::uint64_t equal = 0;
  std::uint64_t ranged = 0;
};

/// How one GROUP BY or DISTINCT of a statement is answered.
struct AggregationPlan {
  std::string cube;  ///< Empty if it runs on the raw rows.
  std::vector<CuboidRead> cuboids;
  std::uint64_t segments_skipped = 0;
  std::vector<Obstacle> obstacles;
  DimensionUse use;
};

struct QueryReport {
  std::uint64_t cells_read() const;

  Route route = Route::kLookup;

  /// The answer reflects the source as it was then.
  Time as_of = 0;
  std::vector<std::string> warnings;
  std::vector<AggregationPlan> aggregations;

  /// Whether the rows came from a cache or from an identical query. `aggregations` then tells of that one.
  bool cached = false;
  std::uint64_t rows = 0;
  std::uint64_t microseconds = 0;
};

struct Explanation {
  QueryReport report;
  std::vector<std::string> tables_read;  ///< Those whose raw rows the rest of the statement reads.
};

enum class SegmentStatus : std::uint8_t {
  kNew,    ///< A job is making it.
  kReady,  ///< It answers queries.
  kError,  ///< The last job for its range failed.
};
std::string_view name_of(SegmentStatus status);

struct SegmentInfo {
  std::string name;
  std::optional<std::string> start;  ///< Nothing if open.
  std::optional<std::string> end;
  SegmentStatus status = SegmentStatus::kReady;
  std::uint64_t rows = 0;  ///< Fact rows.
  std::uint64_t cells = 0;
  std::uint64_t bytes = 0;
  std::string stale;  ///< Why the next build will change it; empty if it is fresh.
  bool frozen = false;
  std::string file;
};

struct SegmentListing {
  std::vector<SegmentInfo> segments;  ///< Oldest first.
  std::vector<std::string> gaps;      ///< Unbuilt ranges between ready segments.
  std::vector<std::string> warnings;
};

struct CubeInfo {
  std::string name;
  std::string model;
  bool enabled = true;
  std::uint64_t cuboids = 0;
  std::uint64_t segments = 0;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
};

/// The outcome of a build, refresh or merge.
struct JobReport {
  std::optional<catalog::JobId> job;  ///< Nothing if there was nothing to do.
  std::uint64_t segments_written = 0;
  std::uint64_t segments_dropped = 0;  ///< By retention.
  std::uint64_t automatic_merges = 0;
  std::uint64_t source_rows = 0;  ///< The fact rows that it read from the source.
  std::vector<std::string> warnings;
};

struct VerifyReport {
  std::uint64_t segments = 0;
  std::uint64_t compared = 0;         ///< Those that were also compared with the source.
  std::vector<std::string> problems;  ///< Damage and wrong answers; none if all is well.
  std::vector<std::string> warnings;  ///< Why a segment could not be compared.
};

}  // namespace cubit::engine
