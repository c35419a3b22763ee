#include "engine/jobs/job_queue.hpp"

#include <algorithm>
#include <span>

#include "base/text.hpp"
#include "engine/access/discretion.hpp"
#include "engine/access/visibility.hpp"
#include "engine/core.hpp"
#include "engine/jobs/job_run.hpp"
#include "engine/jobs/jobs.hpp"
#include "engine/jobs/plan.hpp"
#include "engine/jobs/queue.hpp"
#include "engine/jobs/upkeep.hpp"
#include "engine/streams/upkeep.hpp"

namespace cubit::engine {
namespace {

using catalog::Job;
using catalog::JobKind;
using catalog::JobStatus;

void require(const Caller* caller, Role role, const std::string& project) {
  if (caller != nullptr) {
    caller->require(role, project);
  }
}

Job as_seen_by(const Caller* caller, Job job) {
  if (!sees_details(job.project, caller)) {
    job.log.clear();
    if (!job.error.empty()) {
      job.error =
          "The cause is hidden from you, as it may quote paths or rows. Ask an administrator of the project.";
    }
  }
  if (caller != nullptr && caller->has_rules(job.project)) {
    for (catalog::JobStep& step : job.steps) {
      step = {step.name, step.microseconds};  // Its counts take in hidden rows.
    }
  }
  return job;
}

/// Whoever is told that a job has finished may query at once, sooner than the server would look by itself.
void catch_up_with(Core& core, std::span<const Job> jobs) {
  constexpr Duration kLately = 2000;
  const Time since = core.home().now() - kLately;
  if (std::ranges::any_of(jobs, [&](const Job& job) {
        return job.status == JobStatus::kFinished && !job.routine && job.ended > since;
      })) {
    core.poll();
  }
}

/// Returns false if it can match nothing.
bool narrow(catalog::JobFilter& filter, catalog::Reader& reader, const Caller* caller) {
  filter.cube = lower_case(filter.cube);
  filter.cube_contains = lower_case(filter.cube_contains);
  if (caller == nullptr && filter.projects.empty()) {
    return true;
  }
  std::vector<std::string> projects = reader.projects();
  std::erase_if(projects, [&](const std::string& project) {
    const auto names_it = [&](const std::string& name) { return same_name(name, project); };
    return (caller != nullptr && !caller->may(Role::kQuery, project)) ||
           (!filter.projects.empty() && std::ranges::none_of(filter.projects, names_it));
  });
  filter.projects = std::move(projects);
  return !filter.projects.empty();
}

bool has_rules_in_any(const Caller* caller, const std::vector<std::string>& projects) {
  return caller != nullptr &&
         std::ranges::any_of(projects, [&](const auto& one) { return caller->has_rules(one); });
}

void remove_hidden(Core& core, std::vector<Job>& jobs, const Caller* caller) {
  std::map<std::string, std::shared_ptr<const Project>> projects;
  std::erase_if(jobs, [&](const Job& job) {
    if (caller == nullptr || !caller->has_rules(job.project)) {
      return caller != nullptr && !caller->may(Role::kQuery, job.project);
    }
    std::shared_ptr<const Project>& project = projects[job.project];
    project = project ? project : core.project(job.project);
    return !caller->may(Role::kQuery, job.project) || !sees_cube_named(*project, caller, job.cube);
  });
}

/// The metastore knows nothing of rules, so under them all jobs are read, and the page is cut here.
std::vector<Job> seen_jobs(Core& core, catalog::JobFilter filter, catalog::JobPage page,
                           const Caller* caller) {
  std::vector<Job> jobs = core.home().catalog().read([&](catalog::Reader& reader) {
    if (!narrow(filter, reader, caller)) {
      return std::vector<Job>();
    }
    return reader.jobs(filter,
                       has_rules_in_any(caller, filter.projects) ? catalog::JobPage{page.by_change} : page);
  });
  if (has_rules_in_any(caller, filter.projects)) {
    remove_hidden(core, jobs, caller);
    jobs.erase(jobs.begin(), jobs.begin() + static_cast<std::ptrdiff_t>(std::min(page.offset, jobs.size())));
    jobs.resize(std::min(page.limit, jobs.size()));
  }
  return jobs;
}

Job seen_job(Core& core, catalog::JobId id, const Caller* caller) {
  std::vector<Job> jobs{find_job(core.home(), id)};
  remove_hidden(core, jobs, caller);
  if (jobs.empty()) {
    throw no_such_job(id);
  }
  return std::move(jobs.front());
}

/// The segments in the range may still change before the job's turn.
bool has_jobs_ahead(Home& home, const Cube& cube, TimeRange range) {
  const auto ahead = home.catalog().read([&](catalog::Reader& reader) {
    return reader.jobs({.projects = {cube.key.project},
                        .cube = cube.key.cube,
                        .statuses = {JobStatus::kPending, JobStatus::kRunning}});
  });
  return std::ranges::any_of(ahead, [&](const Job& job) { return job.range.overlaps(range); });
}

void refuse_if_futile(Home& home, const Cube& cube, const JobRequest& request) {
  check_range(cube, request.range);
  const bool merges = request.kind == JobKind::kMerge;
  if ((!merges && request.kind != JobKind::kRefresh) || has_jobs_ahead(home, cube, request.range)) {
    return;
  }
  if (cube.fact().is_stream()) {
    refuse_futile_upkeep(home, cube, request.kind, request.range, request.force);
    return;
  }
  const CubeRecords records = read_records(home, cube);
  if (merges) {
    if (const Plan plan = plan_merge(home, cube, records, request.range, request.force);
        plan.targets.empty()) {
      throw UserError(ErrorCode::kInvalidArgument, "{}", join(plan.warnings, " "));
    }
  } else if (!ranges_of(records.segments).overlaps(request.range)) {
    throw UserError(ErrorCode::kNotFound,
                    "Cube {} has no segment in {} to refresh. Build that range instead.", cube.name(),
                    format_range(request.range));
  }
}

/// Returns what `action` makes of a cube that the caller may build.
template <class Action>
Job with_cube(Core& core, const CubeName& name, const Caller* caller, Action&& action) {
  return until_current([&] {
    const std::shared_ptr<const Project> project = core.project(name.project);
    require(caller, Role::kOperation, project->name());
    return action(project->cube(name.cube));
  });
}

/// Returns the job as `action` leaves it, or as it was if that removes it.
Job steer(Core& core, catalog::JobId id, const Caller* caller,
          const std::function<void(catalog::Writer&, const Job&)>& action) {
  require(caller, Role::kOperation, seen_job(core, id, caller).project);
  return as_seen_by(caller, core.home().catalog().write([&](catalog::Writer& writer) {
    const Job job = existing_job(writer, id);
    action(writer, job);
    return writer.job(id).value_or(job);
  }));
}

}  // namespace

Job JobQueue::submit(const JobRequest& request, const Caller* caller) {
  Home& home = core_.home();
  return with_cube(core_, request.cube, caller, [&](const Cube& cube) {
    refuse_if_futile(home, cube, request);
    return home.catalog().write([&](catalog::Writer& writer) {
      return enqueue(home, writer, cube,
                     {.kind = request.kind,
                      .range = request.range,
                      .force = request.force,
                      .request = request.request,
                      .submitter = caller == nullptr ? request.submitter : caller->name(),
                      .priority = request.priority});
    });
  });
}

Job JobQueue::submit_automatic_merge(const CubeName& cube, const Caller* caller) {
  return with_cube(core_, cube, caller, [&](const Cube& found) {
    std::optional<Job> job =
        enqueue_next_merge(core_.home(), found, caller == nullptr ? "" : caller->name(), /*routine=*/false);
    if (!job) {
      throw UserError(ErrorCode::kNotFound, "No automatic merge of cube {} is due. Merge a range instead.",
                      found.name());
    }
    return std::move(*job);
  });
}

std::vector<Job> JobQueue::list(catalog::JobFilter filter, catalog::JobPage page, const Caller* caller) {
  notice_dead_jobs(core_.home());
  std::vector<Job> jobs = seen_jobs(core_, std::move(filter), page, caller);
  catch_up_with(core_, jobs);
  for (Job& job : jobs) {
    job = as_seen_by(caller, std::move(job));
  }
  return jobs;
}

std::map<JobStatus, std::uint64_t> JobQueue::count(catalog::JobFilter filter, const Caller* caller) {
  auto counts = core_.home().catalog().read([&](catalog::Reader& reader) {
    return narrow(filter, reader, caller) ? reader.count_jobs(filter) : std::map<JobStatus, std::uint64_t>();
  });
  if (has_rules_in_any(caller, filter.projects)) {
    counts.clear();
    for (const Job& job : seen_jobs(core_, std::move(filter), {}, caller)) {
      ++counts[job.status];
    }
  }
  return counts;
}

Job JobQueue::find(catalog::JobId id, const Caller* caller) {
  Job job = seen_job(core_, id, caller);
  catch_up_with(core_, {&job, 1});
  return as_seen_by(caller, std::move(job));
}

Job JobQueue::cancel(catalog::JobId id, const Caller* caller) {
  return steer(core_, id, caller, [&](catalog::Writer& writer, const Job& job) {
    stop_job(writer, job, JobStatus::kCancelled, core_.home().now());
  });
}

Job JobQueue::pause(catalog::JobId id, const Caller* caller) {
  return steer(core_, id, caller, [&](catalog::Writer& writer, const Job& job) {
    stop_job(writer, job, JobStatus::kPaused, core_.home().now());
  });
}

Job JobQueue::resume(catalog::JobId id, const Caller* caller) {
  return steer(core_, id, caller, [&](catalog::Writer& writer, Job job) {
    require_resumable(id, job.status);
    job.queued = true;
    job.interruptions = 0;
    writer.update_job(job);
    writer.set_job_status(id, JobStatus::kPending, core_.home().now(), "");
  });
}

Job JobQueue::drop(catalog::JobId id, const Caller* caller) {
  return steer(core_, id, caller, [&](catalog::Writer& writer, const Job& job) {
    if (job.status == JobStatus::kPending || job.status == JobStatus::kRunning ||
        job.status == JobStatus::kPaused) {
      throw UserError(ErrorCode::kConflict, "Job {} is {}. Cancel it before you drop it.", id,
                      name_of(job.status));
    }
    writer.remove_job(id);
  });
}

bool JobQueue::is_served() { return core_.home().catalog().leases().is_held(timekeeper_lease()); }

}  // namespace cubit::engine
