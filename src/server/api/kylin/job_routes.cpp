#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "engine/core.hpp"
#include "server/api/kylin/entities.hpp"
#include "server/api/projects/facades.hpp"
#include "server/api/route_groups.hpp"

namespace cubit::server::kylin_api {
namespace {

using catalog::JobKind;
using catalog::JobStatus;
using engine::JobQueue;
using engine::Role;

constexpr std::int64_t kUsualLimit = 30;
constexpr std::int64_t kMaxLimit = 10'000;

struct StatusCode {
  std::string_view code;
  JobStatus status;
};

constexpr auto kStatusCodes = std::to_array<StatusCode>({{"1", JobStatus::kPending},
                                                         {"2", JobStatus::kRunning},
                                                         {"4", JobStatus::kFinished},
                                                         {"8", JobStatus::kFailed},
                                                         {"16", JobStatus::kCancelled},
                                                         {"16", JobStatus::kSuperseded},
                                                         {"32", JobStatus::kPaused}});

/// Kylin 2 and 3 number the periods differently. These hide no job from a client of either.
Time changed_since(Call& call) {
  constexpr auto kDays = std::to_array<Duration>({1, 7, 31, 366});
  const std::int64_t code = call.query_integer("timeFilter").value_or(1);
  return code < 0 || code >= std::ssize(kDays) ? kOpenStart
                                               : call.engine().core().home().now() - kDays.at(code) * kDay;
}

std::vector<JobKind> kinds_in(const std::string& mode) {
  if (mode == "CARDINALITY_ONLY" || mode == "SNAPSHOT_ONLY") {
    return {};
  }
  std::vector<JobKind> kinds;
  if (mode != "CHECKPOINT_ONLY") {
    kinds = {JobKind::kBuild, JobKind::kRefresh, JobKind::kMerge, JobKind::kStream};
  }
  if (mode == "CHECKPOINT_ONLY" || mode == "ALL") {
    kinds.push_back(JobKind::kOptimize);
  }
  return kinds;
}

/// Nothing if no job can match.
std::optional<catalog::JobFilter> filter_in(Call& call) {
  catalog::JobFilter filter{.projects = listed_projects(call),
                            .cube_contains = call.query("cubeName").value_or(""),
                            .kinds = kinds_in(call.query("jobSearchMode").value_or("")),
                            .changed_since = changed_since(call)};
  const std::vector<std::string> wanted = call.query_list("status");
  for (const auto& [code, status] : kStatusCodes) {
    if (wanted.empty() || std::ranges::count(wanted, code) > 0 ||
        std::ranges::count(wanted, status_name(status)) > 0) {
      filter.statuses.push_back(status);
    }
  }
  const bool is_hopeless = filter.projects.empty() || filter.kinds.empty() || filter.statuses.empty();
  return is_hopeless ? std::nullopt : std::optional(filter);
}

void list_jobs(Call& call) {
  const catalog::JobPage page{.by_change = true,
                              .offset = call.query_count(kOffset.name, 0, INT32_MAX),
                              .limit = call.query_count(kLimit.name, kUsualLimit, kMaxLimit)};
  Json jobs = Json::array();
  if (const auto filter = filter_in(call)) {
    for (const catalog::Job& job : jobs_of(call).list(*filter, page, &call.caller())) {
      try {
        jobs.push_back(job_instance(call, jobs_of(call).find(job.id, &call.caller())));
      } catch (const UserError& error) {
        if (error.code() != ErrorCode::kNotFound) {  // It has left the history meanwhile.
          throw;
        }
      }
    }
  }
  call.reply(jobs);
}

void count_jobs(Call& call) {
  Json counts = {{"NEW", 0}};
  for (const StatusCode& one : kStatusCodes) {
    counts[status_name(one.status)] = 0;
  }
  if (const auto filter = filter_in(call)) {
    for (const auto& [status, count] : jobs_of(call).count(*filter, &call.caller())) {
      counts[status_name(status)] = counts[status_name(status)].get<std::uint64_t>() + count;
    }
  }
  call.reply(counts);
}

catalog::JobId job_in(Call& call) { return job_id_in(call.path("job")); }
std::string project_of_path(Call& call) { return find_project_of_job(call, job_in(call)); }

/// For an id that it does not know, Kylin sends nothing.
void show_job(Call& call) {
  try {
    call.reply(job_instance(call, jobs_of(call).find(job_in(call), &call.caller())));
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::kNotFound) {
      throw;
    }
  }
}

/// A job has one log for all its steps.
void show_output(Call& call) {
  const catalog::Job job = jobs_of(call).find(job_in(call), &call.caller());
  std::string output;
  for (const catalog::JobLogLine& line : job.log) {
    output += fmt::format("{} {}\n", format_time(line.time), line.text);
  }
  call.reply(
      {{"jobId", job_uuid(job.id)}, {"stepId", call.path("step")}, {"cmd_output", output + job.error}});
}

}  // namespace

void add_job_routes(Routes& routes) {
  std::vector<QueryParameter> filters = {
      kProjectName,
      {"cubeName", "A part of the cube's name"},
      {"status", "Any of 1 pending, 2 running, 4 finished, 8 error, 16 discarded and 32 stopped"},
      {"timeFilter", "Changed in the last 0 day, 1 week (the default), 2 month or 3 year; 4 and 5 for all",
       "integer"},
      {"jobSearchMode", "CUBING_ONLY (the default), CHECKPOINT_ONLY or ALL"}};
  routes.begin_group("Kylin: jobs");
  routes.add({.pattern = "/kylin/api/jobs/overview",
              .permission = signed_in(),
              .summary = "Count the jobs of each status",
              .parameters = filters,
              .reply = R"({"PENDING":1,"RUNNING":1,"FINISHED":12})",
              .handler = count_jobs});
  filters.insert(filters.end(), {kLimit, kOffset});
  routes.add({.pattern = "/kylin/api/jobs",
              .permission = signed_in(),
              .summary = "List jobs, the most recently changed first",
              .parameters = filters,
              .reply = fmt::format("[{}]", kJobExample),
              .handler = list_jobs});
  routes.add({.pattern = "/kylin/api/jobs/{job}",
              .permission = signed_in(),
              .summary = "Show a job",
              .reply = kJobExample,
              .handler = show_job});
  routes.add({.pattern = "/kylin/api/jobs/{job}/steps/{step}/output",
              .permission = needs(Role::kQuery, project_of_path),
              .summary = "Show a job's log",
              .reply = R"({"jobId":"...","stepId":"...","cmd_output":"..."})",
              .handler = show_output});
  const auto add = [&](Method method, const std::string& ending, const char* summary, auto action) {
    routes.add({.method = method,
                .pattern = "/kylin/api/jobs/{job}/" + ending,
                .permission = needs(Role::kOperation, project_of_path),
                .summary = summary,
                .reply = kJobExample,
                .refusals = KylinRefusals::kAlways500,
                .handler = [action](Call& call) {
                  call.reply(job_instance(call, (jobs_of(call).*action)(job_in(call), &call.caller())));
                }});
  };
  add(Method::kPut, "pause", "Stop a job, to resume it later", &JobQueue::pause);
  add(Method::kPut, "cancel", "Stop a job; the segments that it finished stay", &JobQueue::cancel);
  add(Method::kPut, "resume", "Run the rest of a stopped, failed or discarded job", &JobQueue::resume);
  add(Method::kPut, "steps/{step}/rollback", "Resume a job, which redoes all of an unfinished segment",
      &JobQueue::resume);
  add(Method::kDelete, "drop", "Remove an ended job from the history", &JobQueue::drop);
}

}  // namespace cubit::server::kylin_api
