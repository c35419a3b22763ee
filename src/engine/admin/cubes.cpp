#include "engine/admin/cubes.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/definitions/labels.hpp"
#include "engine/freshness/database_check.hpp"
#include "engine/home/drafts.hpp"
#include "engine/home/wording.hpp"
#include "engine/jobs/job_run.hpp"
#include "engine/jobs/planner.hpp"
#include "engine/planning/autopilot.hpp"
#include "engine/streams/hooks.hpp"

namespace cubit::engine {
namespace {

using catalog::JobStatus;

SegmentInfo info_of(TimeRange range, SegmentStatus status) {
  return {.name = segment_name(range),
          .start = range.start == kOpenStart ? std::nullopt : std::optional(format_time(range.start)),
          .end = range.end == kOpenEnd ? std::nullopt : std::optional(format_time(range.end)),
          .status = status};
}

/// Adds to the listing why each segment is stale, and which rows none covers.
void compare_with_source(Home& home, const Listings& listings, const Cube& cube, CubeRecords& records,
                         SegmentListing& listing) {
  Control control;
  Planner planner(home, listings, cube, records, control);
  std::vector<std::string> reasons = planner.staleness();
  for (std::size_t index = 0; index < reasons.size(); ++index) {
    listing.segments[index].stale = std::move(reasons[index]);
    listing.segments[index].frozen = planner.ledger().drift(index).frozen;
  }
  if (const std::vector<Portion> ignored = planner.ledger().ignored(); !ignored.empty()) {
    listing.warnings.push_back(ignored_warning(cube.name(), ignored));
  }
  const TimeSet unbuilt = times_of(planner.ledger().uncovered()).without(ranges_of(records.segments));
  if (!unbuilt.empty() && !records.segments.empty()) {
    listing.warnings.push_back(
        fmt::format("The source has rows that are not built, in {}.", format_times(unbuilt)));
  }
}

void discard_everything(const Home& home, catalog::Writer& writer, const Cube& cube) {
  for (const JobStatus status : {JobStatus::kPending, JobStatus::kRunning, JobStatus::kPaused}) {
    for (const catalog::Job& job : writer.jobs_with_status(status)) {
      if (job.project == cube.key.project && job.cube == cube.key.cube) {
        writer.set_job_status(job.id, JobStatus::kCancelled, home.now(), "");
      }
    }
  }
  writer.clear_cube(cube.key);
}

}  // namespace

std::vector<CubeInfo> list_cubes(Home& home, const Project& project) {
  std::vector<CubeInfo> cubes;
  for (const Cube& cube : project.cubes()) {
    const CubeRecords records = read_records(home, cube);
    CubeInfo& info =
        cubes.emplace_back(CubeInfo{cube.name(), cube.model->definition.name.text, records.settings.enabled,
                                    cube.bound().cuboids.size(), records.segments.size()});
    for (const catalog::SegmentRecord& segment : records.segments) {
      info.rows += segment.rows;
      info.bytes += segment.bytes;
    }
  }
  return cubes;
}

SegmentListing list_segments(Home& home, std::shared_ptr<const Project> project, const Cube& cube) {
  notice_dead_jobs(home);
  CubeRecords records = read_records(home, cube);
  SegmentListing listing;
  for (const catalog::SegmentRecord& segment : records.segments) {
    SegmentInfo& info = listing.segments.emplace_back(info_of(segment.range, SegmentStatus::kReady));
    info.rows = segment.rows;
    info.cells = segment.cells;
    info.bytes = segment.bytes;
    info.file = home.segment_path(segment.file);
  }
  if (cube.fact().is_stream()) {
    describe_stream(cube, records, listing);
    return listing;
  }
  try {
    compare_with_source(home, Listings(home, project, last_database_check(home, *project, cube, records)),
                        cube, records, listing);
  } catch (const UserError& error) {
    if (error.code() == ErrorCode::kConflict) {
      throw;
    }
    listing.warnings.push_back(
        fmt::format("The segments could not be compared with the source. {}", error.what()));
  }
  if (const TimeSet built = ranges_of(records.segments); !built.empty()) {
    const TimeSet gaps = TimeSet(built.hull()).without(built);
    std::ranges::transform(gaps.ranges(), std::back_inserter(listing.gaps), format_range);
  }
  for (const catalog::Claim& claim :
       home.catalog().read([&](catalog::Reader& reader) { return reader.claims(cube.key); })) {
    listing.segments.push_back(info_of(
        claim.range, claim.status == JobStatus::kFailed ? SegmentStatus::kError : SegmentStatus::kNew));
  }
  std::ranges::stable_sort(listing.segments, {}, &SegmentInfo::start);
  return listing;
}

void set_enabled(Home& home, const Cube& cube, bool enabled) {
  home.catalog().write([&](catalog::Writer& writer) {
    confirm_definition(writer, cube);
    writer.put_settings(cube.key, {enabled, writer.settings(cube.key).retained_from});
  });
}

void delete_segment(Home& home, const Cube& cube, const std::string& name) {
  home.catalog().write([&](catalog::Writer& writer) {
    std::vector<std::string> names;
    for (const catalog::SegmentRecord& segment : writer.segments(cube.key)) {
      if (same_name(names.emplace_back(segment_name(cube, segment.range)), name)) {
        writer.retire_segment(cube.key, segment.file, kOpenStart);
        writer.remove_unused_lookup_copies(cube.key);
        return;
      }
    }
    throw UserError(ErrorCode::kNotFound, "Cube {} has no ready segment '{}'.{}", cube.name(), name,
                    suggestion(name, names));
  });
  try_to_remove_unused_files(home);
}

std::vector<std::string> delete_segments(Home& home, const Cube& cube, TimeRange range) {
  std::vector<std::string> names;
  home.catalog().write([&](catalog::Writer& writer) {
    for (const catalog::SegmentRecord& segment : writer.segments(cube.key)) {
      if (range.covers({segment.first_time, segment.range.end})) {
        writer.retire_segment(cube.key, segment.file, kOpenStart);
        names.push_back(segment_name(cube, segment.range));
      }
    }
    writer.remove_unused_lookup_copies(cube.key);
  });
  try_to_remove_unused_files(home);
  return names;
}

void purge_cube(Home& home, const Cube& cube) {
  home.catalog().write([&](catalog::Writer& writer) { discard_everything(home, writer, cube); });
  try_to_remove_unused_files(home);
}

void drop_cube(Home& home, const Cube& cube) {
  home.catalog().write([&](catalog::Writer& writer) {
    discard_everything(home, writer, cube);
    writer.put_settings(cube.key, {});
    std::vector<catalog::Definition> kept = writer.definitions(cube.key.project);
    std::erase_if(kept, [&](const catalog::Definition& one) {
      return one.kind == kCubeKind && one.name == cube.key.cube;
    });
    writer.put_definitions(cube.key.project, kept);
    remove_labels(writer, cube.key.project, kCubeKind, cube.name());
    forget_decisions(writer, cube.key);
  });
  try_to_remove_unused_files(home);
}

}  // namespace cubit::engine
