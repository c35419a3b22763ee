#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "model/mistake.hpp"
#include "server/api/projects/facades.hpp"
#include "server/api/projects/shapes.hpp"
#include "server/api/route_groups.hpp"

namespace cubit::server::native {
namespace {

using engine::JobQueue;
using engine::Role;

constexpr std::int64_t kUsualLimit = 100;
constexpr std::int64_t kMaxLimit = 10'000;

/// The values of an enumeration, from its first to `last`, that a parameter lists.
template <class Enumeration>
std::vector<Enumeration> chosen(Call& call, const char* parameter, Enumeration last) {
  std::vector<std::string> names;
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    names.push_back(lower_case(name_of(static_cast<Enumeration>(value))));
  }
  std::vector<Enumeration> values;
  for (const std::string& name : call.query_list(parameter)) {
    values.push_back(static_cast<Enumeration>(parse_choice({name}, parameter, names)));
  }
  return values;
}

void list_jobs(Call& call) {
  catalog::JobFilter filter{.cube = call.query("cube").value_or(""),
                            .kinds = chosen(call, "kind", catalog::JobKind::kStream),
                            .statuses = chosen(call, "status", catalog::JobStatus::kSuperseded)};
  if (const std::optional<std::string> project = call.query("project")) {
    filter.projects = {overview_of(call, *project).name()};
  }
  Json jobs = Json::array();
  const catalog::JobPage page{.offset = call.query_count("offset", 0, INT32_MAX),
                              .limit = call.query_count("limit", kUsualLimit, kMaxLimit)};
  std::ranges::transform(jobs_of(call).list(filter, page, &call.caller()), std::back_inserter(jobs),
                         [&](const catalog::Job& job) { return job_json(call, job); });
  Json counts = Json::object();
  std::uint64_t total = 0;
  for (const auto& [status, count] : jobs_of(call).count(filter, &call.caller())) {
    counts[lower_case(name_of(status))] = count;
    total += count;
  }
  call.reply({{"jobs", std::move(jobs)}, {"total", total}, {"counts", std::move(counts)}});
}

}  // namespace

void add_job_routes(Routes& routes) {
  routes.begin_group("Jobs");
  routes.add(
      {.pattern = "/api/jobs",
       .permission = signed_in(),
       .summary = "List jobs, newest first, without their steps and logs",
       .parameters = {{"project", "Only this project's"},
                      {"cube", "Only this cube's"},
                      {"status",
                       "Any of pending, running, paused, finished, error, cancelled and superseded"},
                      {"kind", "Any of build, refresh, merge, optimize and stream"},
                      {"limit", "The most jobs to list: 100 unless given", "integer"},
                      {"offset", "How many jobs to skip", "integer"}},
       .reply = fmt::format(R"({{"jobs":[{}],"total":1,"counts":{{"running":1}}}})", kQueuedJobExample),
       .handler = list_jobs});
  const auto add = [&](Method method, const std::string& ending, const char* summary, auto action) {
    routes.add(
        {.method = method,
         .pattern = "/api/jobs/{job}" + ending,
         .permission = needs(method == Method::kGet ? Role::kQuery : Role::kOperation, project_of_job()),
         .summary = summary,
         .reply = kQueuedJobExample,
         .handler = [action](Call& call) {
           call.reply(
               job_json(call, (jobs_of(call).*action)(integer_in(call.path("job"), "job"), &call.caller())));
         }});
  };
  add(Method::kGet, "", "Show a job's progress, steps and log", &JobQueue::find);
  add(Method::kPost, "/cancel", "Stop a job; the segments that it finished stay", &JobQueue::cancel);
  add(Method::kPost, "/pause", "Stop a job, to resume it later", &JobQueue::pause);
  add(Method::kPost, "/resume", "Run the rest of a paused, failed or cancelled job", &JobQueue::resume);
  add(Method::kDelete, "", "Remove an ended job from the history", &JobQueue::drop);
}

}  // namespace cubit::server::native
