#include "engine/jobs/queue.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

#include "catalog/lease.hpp"
#include "engine/freshness/records.hpp"

namespace cubit::engine {
namespace {

using catalog::Job;
using catalog::JobKind;
using catalog::JobStatus;

constexpr std::size_t kMaxPendingOfACube = 1000;

std::vector<TimeRange> expected_builds(catalog::Reader& reader, const Cube& cube, TimeRange range) {
  if (range.end == kOpenEnd && cube.model->partitioning) {
    return {};
  }
  TimeSet taken = ranges_of(reader.segments(cube.key));
  for (const catalog::Claim& claim : reader.claims(cube.key)) {
    if (claim.status == JobStatus::kPending || claim.status == JobStatus::kRunning) {
      taken.add(claim.range);
    }
  }
  range.start = std::max(
      {range.start, cube.definition.start.value_or(kOpenStart), reader.settings(cube.key).retained_from});
  const TimeSet gaps = TimeSet(range).without(taken);
  std::vector<TimeRange> ranges;
  // What lies before the first segment is built only if it turns out to have rows.
  std::ranges::copy_if(gaps.ranges(), std::back_inserter(ranges),
                       [&](TimeRange gap) { return gap.start != kOpenStart || gap == range; });
  return ranges;
}

/// As far as that can be told without the source.
std::vector<TimeRange> expected_segments(catalog::Reader& reader, const Cube& cube, const Job& job) {
  if (job.kind == JobKind::kBuild && !cube.fact().is_stream()) {
    return expected_builds(reader, cube, job.range);
  }
  std::vector<TimeRange> ranges;
  for (const catalog::SegmentRecord& segment : reader.segments(cube.key)) {
    if (job.kind == JobKind::kRefresh && job.range.overlaps(segment.range)) {
      ranges.push_back(segment.range);
    } else if (job.kind == JobKind::kMerge && job.range.covers({segment.first_time, segment.range.end})) {
      ranges = {ranges.empty() ? segment.range : ranges.front().hull(segment.range)};
    }
  }
  return ranges;
}

auto essence_of(const Job& job) { return std::tie(job.kind, job.range, job.force, job.request); }

}  // namespace

Job enqueue(const Home& home, catalog::Writer& writer, const Cube& cube, Job job) {
  confirm_definition(writer, cube);
  const std::vector<Job> pending =
      writer.jobs({.projects = {cube.key.project}, .cube = cube.key.cube, .statuses = {JobStatus::kPending}});
  // Only the last in line for the range can stand for this one, which is to come after all of them.
  const auto last =
      std::ranges::find_if(pending, [&](const Job& other) { return other.range.overlaps(job.range); });
  if (last != pending.end() && essence_of(*last) == essence_of(job)) {
    Job same = *last;
    same.priority = std::max(same.priority, job.priority);
    writer.update_job(same);
    return same;
  }
  if (pending.size() >= kMaxPendingOfACube) {
    throw UserError(
        ErrorCode::kLimitExceeded,
        "Cube {} has {} pending jobs, which is the limit. Wait for some to finish, or cancel them.",
        cube.name(), pending.size());
  }
  job.project = cube.key.project;
  job.cube = cube.key.cube;
  job.status = JobStatus::kPending;
  job.queued = true;
  job.submitted = job.changed = home.now();
  job.id = writer.add_job(job, [](catalog::JobId) { return true; });
  for (const TimeRange range : expected_segments(writer, cube, job)) {
    writer.add_claim(cube.key, job.id, range);
  }
  return job;
}

std::vector<Job> startable_jobs(catalog::Reader& reader) {
  std::vector<Job> pending = reader.jobs_with_status(JobStatus::kPending);
  if (pending.empty()) {
    return pending;
  }
  std::map<std::pair<std::string, std::string>, TimeSet> taken;
  for (const Job& job : reader.jobs_with_status(JobStatus::kRunning)) {
    // A stream only appends, and might never leave the others a turn.
    if (job.kind != JobKind::kStream) {
      taken[{job.project, job.cube}].add(job.range);
    }
  }
  std::vector<Job> startable;
  for (const Job& job : std::views::reverse(pending)) {
    TimeSet& times = taken[{job.project, job.cube}];
    if (!times.overlaps(job.range)) {
      startable.push_back(job);
    }
    times.add(job.range);
  }
  std::ranges::stable_sort(startable, std::greater(), &Job::priority);
  return startable;
}

UserError no_such_job(catalog::JobId id) {
  return {ErrorCode::kNotFound, "There is no job {}. 'cubit job list' shows them.", id};
}

Job existing_job(catalog::Reader& reader, catalog::JobId id) {
  std::optional<Job> job = reader.job(id);
  if (!job) {
    throw no_such_job(id);
  }
  return std::move(*job);
}

void require_resumable(catalog::JobId id, JobStatus status) {
  if (status != JobStatus::kPaused && status != JobStatus::kFailed && status != JobStatus::kCancelled) {
    throw UserError(ErrorCode::kConflict,
                    "Job {} is {}. Only one that is paused, failed or cancelled can be run again.", id,
                    name_of(status));
  }
}

std::int64_t timekeeper_lease() { return catalog::lease_number("timekeeper"); }

}  // namespace cubit::engine
