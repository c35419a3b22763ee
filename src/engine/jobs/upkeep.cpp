#include "engine/jobs/upkeep.hpp"

#include <algorithm>

#include "engine/definitions/meaning.hpp"
#include "engine/freshness/records.hpp"
#include "engine/jobs/queue.hpp"
#include "engine/jobs/schedule.hpp"

namespace cubit::engine {
namespace {

using catalog::JobStatus;

/// A stream would otherwise try a merge that fails again after each of its batches.
bool has_failed_lately(const Home& home, catalog::Reader& reader, const Cube& cube) {
  constexpr Duration kRest = kDay / 24;
  return !reader
              .jobs({.projects = {cube.key.project},
                     .cube = cube.key.cube,
                     .kinds = {catalog::JobKind::kMerge},
                     .statuses = {JobStatus::kFailed},
                     .changed_since = home.now() - kRest})
              .empty();
}

}  // namespace

std::size_t apply_retention(Home& home, const Cube& cube) {
  const std::optional<Duration> retention = cube.definition.retention;
  if (!retention) {
    return 0;
  }
  const auto expired = [&, kept = *retention](catalog::Reader& reader) {
    std::vector<catalog::SegmentRecord> segments = reader.segments(cube.key);
    const Time cutoff = shifted(newest_end(segments, home.now()), -kept);
    std::erase_if(segments,
                  [&](const catalog::SegmentRecord& segment) { return segment.range.end > cutoff; });
    return segments;
  };
  if (home.catalog().read(expired).empty()) {
    return 0;
  }
  return home.catalog().write([&](catalog::Writer& writer) {
    catalog::CubeSettings settings = writer.settings(cube.key);
    const std::vector<catalog::SegmentRecord> segments = expired(writer);
    for (const catalog::SegmentRecord& segment : segments) {
      writer.retire_segment(cube.key, segment.file, home.now());
      settings.retained_from = std::max(settings.retained_from, segment.range.end);
    }
    writer.put_settings(cube.key, settings);
    writer.remove_unused_lookup_copies(cube.key);
    return segments.size();
  });
}

std::optional<TimeRange> next_merge(const Home& home, catalog::Reader& reader, const Cube& cube) {
  if (cube.definition.auto_merge.empty() || cube.fact().is_stream()) {
    return std::nullopt;
  }
  const std::string contents = contents_meaning(cube);
  const std::vector<catalog::SegmentRecord> segments = reader.segments(cube.key);
  TimeSet excluded;
  for (const catalog::Claim& claim : reader.claims(cube.key)) {
    if (claim.status != JobStatus::kFailed) {
      excluded.add(claim.range);
    }
  }
  for (const catalog::SegmentRecord& segment : segments) {
    // Merged into one that is frozen, an empty segment would no longer take its rows when they come.
    if (segment.contents != contents ||
        (segment.rows == 0 && segment.range.end <= frozen_until(home, cube))) {
      excluded.add(segment.range);
    }
  }
  return next_auto_merge(segments, cube.definition, home.now(), excluded);
}

std::optional<catalog::Job> enqueue_next_merge(Home& home, const Cube& cube, const std::string& submitter,
                                               bool routine) {
  return home.catalog().write([&](catalog::Writer& writer) -> std::optional<catalog::Job> {
    const std::optional<TimeRange> range = next_merge(home, writer, cube);
    if (!range || (routine && has_failed_lately(home, writer, cube))) {
      return std::nullopt;
    }
    return enqueue(home, writer, cube,
                   {.kind = catalog::JobKind::kMerge,
                    .range = *range,
                    .request = kAutomatic,
                    .submitter = submitter,
                    .routine = routine});
  });
}

}  // namespace cubit::engine
