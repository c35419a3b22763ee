#include "engine/jobs/jobs.hpp"

#include <algorithm>

#include "engine/definitions/meaning.hpp"
#include "engine/freshness/derived_copies.hpp"
#include "engine/jobs/attempt.hpp"
#include "engine/jobs/schedule.hpp"

namespace cubit::engine {
namespace {

using catalog::JobKind;
using catalog::JobStatus;

constexpr int kMaxPlans = 100;

TimeRange range_of(const RangeRequest& request, const Cube& cube) {
  const TimeRange range{request.from.empty() ? kOpenStart : parse_time(request.from),
                        request.to.empty() ? kOpenEnd : parse_time(request.to)};
  if (range != TimeRange{} && !cube.model->partitioning) {
    throw UserError(
        ErrorCode::kInvalidArgument,
        "Cube {} has one segment for all time, as model {} has no partition. Leave out --from and --to.",
        cube.name(), cube.model->definition.name.text);
  }
  if (range.empty()) {
    throw UserError(
        ErrorCode::kInvalidArgument,
        "The range {} is empty. It stops just before --to, so for one day, give the next day there.",
        format_range(range));
  }
  return range;
}

void wait_for(Home& home, catalog::JobId other, Control& control) {
  control.begin_step(fmt::format("Wait for job {}, which has part of the range", other), 0, "");
  const auto is_at_work = [&](catalog::Reader& reader) {
    return reader.job_status(other) == JobStatus::kRunning && home.catalog().leases().is_held(other);
  };
  while (home.catalog().read(is_at_work)) {
    control.check();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

void plan_and_execute(Home& home, std::shared_ptr<const Project>& project, const catalog::Job& job,
                      JobRun& run, JobReport& report) {
  for (int plans = 1;; ++plans) {
    std::optional<Attempt> attempt;
    try {
      const auto other = attempt.emplace(home, project, job, run).claim();
      if (other) {
        attempt.reset();
        wait_for(home, *other, run);
      }
    } catch (const Outdated&) {
      if (plans >= kMaxPlans) {
        throw;
      }
      attempt.reset();
    }
    if (attempt) {
      attempt->execute(report);
      return;
    }
    project = load_project(home, job.project, project);
  }
}

/// What each kind of job does. It calls `run.start` once it knows that there is something to do, makes each
/// change in `run.commit`, and throws if it fails. After an interruption it is called again, with the same
/// job.
void do_work(Home& home, std::shared_ptr<const Project>& project, const catalog::Job& job, JobRun& run,
             JobReport& report) {
  switch (job.kind) {
    case JobKind::kBuild:
    case JobKind::kRefresh:
    case JobKind::kMerge:
      plan_and_execute(home, project, job, run, report);
      break;
    default:
      throw InternalError("a job of an unknown kind");
  }
}

void run_one(Home& home, std::shared_ptr<const Project>& project, const catalog::Job& job, Control& control,
             JobReport& report) {
  JobRun run(home, job, control);
  try {
    do_work(home, project, job, run, report);
    run.finish();
  } catch (const std::exception& error) {
    // First, as a full disk would leave no room to record the failure.
    try_to_remove_unused_files(home);
    if (run.fail(error) == JobStatus::kPaused) {
      throw UserError(ErrorCode::kCancelled, "Job {0} is paused. Continue it with 'cubit job resume {0}'.",
                      run.id());
    }
    throw;
  }
  if (run.started() && !report.job) {
    report.job = run.id();
  }
}

void apply_retention(Home& home, const Cube& cube, Duration retention, JobReport& report) {
  const auto expired = [&](catalog::Reader& reader) {
    std::vector<catalog::SegmentRecord> segments = reader.segments(cube.key);
    const Time cutoff = shifted(newest_end(segments, home.now()), -retention);
    std::erase_if(segments,
                  [&](const catalog::SegmentRecord& segment) { return segment.range.end > cutoff; });
    return segments;
  };
  if (home.catalog().read(expired).empty()) {
    return;
  }
  report.segments_dropped += home.catalog().write([&](catalog::Writer& writer) {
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

/// Leaves out what other jobs are at work on, and segments that the next build will change anyway.
std::optional<TimeRange> next_merge(Home& home, const Cube& cube) {
  const std::string contents = contents_meaning(cube);
  return home.catalog().read([&](catalog::Reader& reader) {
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
  });
}

void merge_automatically(Home& home, std::shared_ptr<const Project> project, const catalog::Job& job,
                         Control& control, JobReport& report) {
  while (const auto range = next_merge(home, project->cube(job.cube))) {
    JobReport merge;
    try {
      run_one(home, project,
              {.project = job.project,
               .cube = job.cube,
               .kind = JobKind::kMerge,
               .range = *range,
               .submitter = job.submitter,
               .routine = job.routine},
              control, merge);
    } catch (const UserError& error) {
      if (error.code() == ErrorCode::kCancelled) {
        throw;
      }
      report.warnings.push_back(
          fmt::format("The automatic merge of {} failed; the next build tries again. {}",
                      format_range(*range), error.what()));
    }
    if (merge.segments_written == 0) {
      return;
    }
    ++report.automatic_merges;
  }
}

[[noreturn]] void no_such_job(catalog::JobId id) {
  throw UserError(ErrorCode::kNotFound, "There is no job {}. 'cubit job list' shows them.", id);
}

}  // namespace

JobReport run_job(Home& home, std::shared_ptr<const Project> project, const catalog::Job& job,
                  Control& control) {
  JobReport report;
  run_one(home, project, job, control, report);
  if (job.kind != JobKind::kMerge) {
    store_derived_copies(home, project, project->cube(job.cube), control);
  }
  if (const CubeDefinition& cube = project->cube(job.cube).definition;
      job.kind == JobKind::kBuild || job.kind == JobKind::kStream) {
    if (cube.retention) {
      apply_retention(home, project->cube(job.cube), *cube.retention, report);
    }
    if (!cube.auto_merge.empty()) {
      merge_automatically(home, project, job, control, report);
    }
  }
  try_to_remove_unused_files(home);
  return report;
}

JobReport run_job(Home& home, const std::shared_ptr<const Project>& project, JobKind kind,
                  const RangeRequest& request, Control& control) {
  const Cube& cube = project->cube(request.cube);
  return run_job(home, project,
                 {.project = cube.key.project,
                  .cube = cube.key.cube,
                  .kind = kind,
                  .range = range_of(request, cube),
                  .force = request.force},
                 control);
}

JobReport resume_job(Home& home, catalog::JobId id, Control& control) {
  const catalog::Job job = find_job(home, id);
  return run_job(home, load_project(home, job.project), job, control);
}

void stop_job(Home& home, catalog::JobId id, JobStatus status) {
  home.catalog().write([&](catalog::Writer& writer) {
    notice_dead_jobs(home, writer);
    const std::optional<catalog::Job> job = writer.job(id);
    if (!job) {
      no_such_job(id);
    }
    const bool cancels = status == JobStatus::kCancelled;
    const bool unfinished = job->status == JobStatus::kPaused || job->status == JobStatus::kFailed;
    if (job->status != JobStatus::kRunning && job->status != status && !(cancels && unfinished)) {
      throw UserError(ErrorCode::kConflict, "Job {} is {}, so there is nothing to {}.", id,
                      name_of(job->status), cancels ? "cancel" : "pause");
    }
    writer.set_job_status(id, status, home.now(), job->error);
    if (cancels) {
      writer.remove_claims(id);
    }
  });
}

catalog::Job find_job(Home& home, catalog::JobId id) {
  notice_dead_jobs(home);
  std::optional<catalog::Job> job =
      home.catalog().read([&](catalog::Reader& reader) { return reader.job(id); });
  if (!job) {
    no_such_job(id);
  }
  return std::move(*job);
}

}  // namespace cubit::engine
