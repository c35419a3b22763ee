#include "engine/jobs/jobs.hpp"

#include <algorithm>

#include "base/workers.hpp"
#include "engine/freshness/database_check.hpp"
#include "engine/freshness/derived_copies.hpp"
#include "engine/jobs/attempt.hpp"
#include "engine/jobs/queue.hpp"
#include "engine/jobs/upkeep.hpp"
#include "engine/planning/optimize.hpp"
#include "engine/streams/ranges.hpp"
#include "engine/streams/stream_job.hpp"
#include "model/job_settings.hpp"

namespace cubit::engine {
namespace {

using catalog::JobKind;
using catalog::JobStatus;

constexpr int kMaxPlans = 100;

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
  if (const Cube& cube = project->cube(job.cube); cube.fact().is_stream() && !builds_on_spark(job, cube)) {
    do_stream_work(home, project, job, run, report);
    return;
  }
  for (int plans = 1;; ++plans) {
    std::optional<Attempt> attempt;
    try {
      const auto other = attempt.emplace(home, project, job, run).claim();
      if (other) {
        attempt.reset();
        if (run.started()) {
          // Two jobs that kept their claims could wait for each other.
          run.commit([&](catalog::Writer& writer) { writer.remove_claims(run.id()); });
        }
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
  Optimizer optimizer(home, project, job, run, [&](const catalog::Job& part, JobReport& outcome) {
    plan_and_execute(home, project, part, run, outcome);
  });
  const bool adds_rows = job.kind == JobKind::kBuild || job.kind == JobKind::kStream;
  if (adds_rows) {
    optimizer.before_build();
  }
  switch (job.kind) {
    case JobKind::kOptimize:
      optimizer.optimize(report);
      break;
    case JobKind::kBuild:
    case JobKind::kStream:
    case JobKind::kRefresh:
    case JobKind::kMerge:
      plan_and_execute(home, project, job, run, report);
      break;
    default:
      throw InternalError("a job of an unknown kind");
  }
  if (adds_rows && (run.started() || !job.routine)) {
    optimizer.after_build(report);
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

void merge_automatically(Home& home, std::shared_ptr<const Project> project, const catalog::Job& job,
                         Control& control, JobReport& report) {
  const auto next = [&](catalog::Reader& reader) {
    return next_merge(home, reader, project->cube(job.cube));
  };
  while (const auto range = home.catalog().read(next)) {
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

void keep_up(Home& home, const std::shared_ptr<const Project>& project, const catalog::Job& job,
             Control& control, JobReport& report) {
  const Cube& cube = project->cube(job.cube);
  // A job that reads a database has stored them itself, in its snapshot.
  if (job.kind != JobKind::kMerge && job.kind != JobKind::kOptimize && !reads_databases(cube)) {
    store_derived_copies(home, Listings(home, project), cube, control);
  }
  if (cube.fact().is_stream()) {
    return;  // Its jobs see to retention and merges themselves.
  }
  const bool adds = job.kind == JobKind::kBuild;
  if (adds) {
    report.segments_dropped += apply_retention(home, cube);
  }
  const bool merged = job.kind == JobKind::kMerge && job.request == kAutomatic && report.segments_written > 0;
  if (cube.definition.auto_merge.empty() || (!adds && !merged)) {
    return;
  }
  if (job.status == JobStatus::kPending || job.routine) {
    enqueue_next_merge(home, cube, kScheduler, job.routine);
  } else {
    merge_automatically(home, project, job, control, report);
  }
}

/// Within what the cube's `settings` allow.
JobReport run_as_set(Home& home, const std::shared_ptr<const Project>& project, const catalog::Job& job,
                     Control& control) {
  const JobSettings settings = job_settings_of(project->cube(job.cube).definition);
  if (settings.memory_bytes == 0 && settings.threads == 0) {
    return run_job(home, project, job, control);
  }
  EngineOptions options = home.options();
  if (settings.memory_bytes != 0) {
    options.memory_bytes = std::min(options.memory_bytes, settings.memory_bytes);
  }
  JobReport report;
  Workers::run(settings.threads, 0, [&] {
    Home own(options);
    report = run_job(own, load_project(own, job.project), job, control);
  });
  return report;
}

}  // namespace

TimeRange parse_range(const Cube& cube, const std::string& from, const std::string& to) {
  if (cube.fact().is_stream()) {
    return offset_range(from, to);
  }
  return {from.empty() ? kOpenStart : parse_time(from), to.empty() ? kOpenEnd : parse_time(to)};
}

void check_range(const Cube& cube, TimeRange range) {
  if (range != TimeRange{} && !cube.model->partitioning && !cube.fact().is_stream()) {
    throw UserError(
        ErrorCode::kInvalidArgument,
        "Cube {} has one segment for all time, as model {} has no partition. Leave out --from and --to.",
        cube.name(), cube.model->definition.name.text);
  }
  if (range.empty()) {
    throw UserError(ErrorCode::kInvalidArgument, "The range {} is empty. It stops just before --to{}.",
                    describe_range(cube, range),
                    cube.fact().is_stream() ? "" : ", so for one day, give the next day there");
  }
}

JobReport run_job(Home& home, std::shared_ptr<const Project> project, const catalog::Job& job,
                  Control& control) {
  JobReport report;
  run_one(home, project, job, control, report);
  if (report.job || !job.routine) {
    keep_up(home, project, job, control, report);
  }
  // Routine jobs come too often for this, and the scheduler that starts them sees to it.
  if (!job.routine) {
    try_to_remove_unused_files(home);
  }
  return report;
}

JobReport run_job(Home& home, const std::shared_ptr<const Project>& project, JobKind kind,
                  const RangeRequest& request, Control& control) {
  const Cube& cube = project->cube(request.cube);
  const TimeRange range = parse_range(cube, request.from, request.to);
  check_range(cube, range);
  return run_as_set(home, project,
                    {.project = cube.key.project,
                     .cube = cube.key.cube,
                     .kind = kind,
                     .range = range,
                     .force = request.force,
                     .request = engine_request(request.engine)},
                    control);
}

JobReport resume_job(Home& home, catalog::JobId id, Control& control) {
  catalog::Job job = find_job(home, id);
  require_resumable(id, job.status);
  job.routine = false;
  return run_as_set(home, load_project(home, job.project), job, control);
}

void stop_job(catalog::Writer& writer, const catalog::Job& job, JobStatus status, Time now) {
  const bool cancels = status == JobStatus::kCancelled;
  const bool goes_on = job.status == JobStatus::kPending || job.status == JobStatus::kRunning;
  const bool unfinished = job.status == JobStatus::kPaused || job.status == JobStatus::kFailed;
  if (!goes_on && job.status != status && !(cancels && unfinished)) {
    throw UserError(ErrorCode::kConflict, "Job {} is {}, so there is nothing to {}.", job.id,
                    name_of(job.status), cancels ? "cancel" : "pause");
  }
  writer.set_job_status(job.id, status, now, job.error);
  if (cancels) {
    writer.remove_claims(job.id);
  }
}

void stop_job(Home& home, catalog::JobId id, JobStatus status) {
  home.catalog().write([&](catalog::Writer& writer) {
    notice_dead_jobs(home, writer);
    stop_job(writer, existing_job(writer, id), status, home.now());
  });
}

catalog::Job find_job(Home& home, catalog::JobId id) {
  notice_dead_jobs(home);
  return home.catalog().read([&](catalog::Reader& reader) { return existing_job(reader, id); });
}

}  // namespace cubit::engine
