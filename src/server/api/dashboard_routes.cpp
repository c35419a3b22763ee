#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "engine/browse/overview.hpp"
#include "engine/jobs/job_queue.hpp"
#include "server/api/query_support.hpp"
#include "server/api/route_groups.hpp"
#include "server/http/syntax.hpp"

namespace cubit::server {
namespace {

/// The figures that Kylin's dashboard shows of a set of numbers.
class Summary {
 public:
  void add(double value, std::uint64_t times = 1) {
    add(value * static_cast<double>(times), times, value, value);
  }

  void add(double sum, std::uint64_t count, double least, double greatest) {
    least_ = count_ == 0 ? least : std::min(least_, least);
    greatest_ = std::max(greatest_, greatest);
    sum_ += sum;
    count_ += count;
  }

  Json to_json(const std::string& count_name, const std::string& name) const {
    return {{count_name, count_},
            {"avg" + name, count_ == 0 ? 0 : sum_ / static_cast<double>(count_)},
            {"max" + name, greatest_},
            {"min" + name, least_}};
  }

 private:
  std::uint64_t count_ = 0;
  double sum_ = 0;
  double least_ = 0;
  double greatest_ = 0;
};

std::vector<std::string> chosen_projects(Call& call) {
  std::vector<std::string> projects = projects_of(call, call.caller());
  if (const auto name = call.query("projectName")) {
    std::erase_if(projects, [&](const std::string& project) { return !same_name(project, *name); });
  }
  return projects;
}

/// Both days are included.
TimeRange chosen_days(Call& call) {
  const auto first = call.query("startTime");
  const auto last = call.query("endTime");
  return {first ? parse_time(*first) : kOpenStart, last ? parse_time(*last) + kDay : kOpenEnd};
}

bool is_chosen_cube(Call& call, std::string_view cube) {
  const auto name = call.query("cubeName");
  return !name || same_name(*name, cube);
}

void summarize_expansion(Call& call) {
  std::uint64_t cubes = 0;
  Summary expansions;
  for (const std::string& name : chosen_projects(call)) {
    const engine::Overview project(call.engine().core(), name, &call.caller());
    for (const engine::Cube* cube : project.cubes()) {
      if (!is_chosen_cube(call, cube->name())) {
        continue;
      }
      ++cubes;
      const engine::CubeState state = project.state(*cube);
      if (const std::uint64_t input = state.input_bytes(state.rows);
          input > 0 && !call.caller().has_rules(name)) {
        expansions.add(static_cast<double>(state.bytes) / static_cast<double>(input));
      }
    }
  }
  Json summary = expansions.to_json("totalCube", "CubeExpansion");
  summary["totalCube"] = cubes;
  call.reply(summary);
}

/// The totals do not tell cubes apart, so this goes through the history, which has the latest queries.
void add_latencies_of_cube(Call& call, const std::string& project, Summary& latencies) {
  const TimeRange days = chosen_days(call);
  for (const catalog::QueryRecord& query : queries_of(call).history(
           {.project = project, .since = days.start, .limit = INT32_MAX}, &call.caller())) {
    if (days.contains(query.time) && std::ranges::any_of(http::items_of(query.cubes, ','), [&](auto cube) {
          return is_chosen_cube(call, cube);
        })) {
      latencies.add(static_cast<double>(query.microseconds) / 1000, query.count);
    }
  }
}

void summarize_queries(Call& call) {
  Summary latencies;
  for (const std::string& project : chosen_projects(call)) {
    if (call.query("cubeName")) {
      add_latencies_of_cube(call, project, latencies);
      continue;
    }
    for (const catalog::QueryTotals& minute : queries_of(call).totals(project, chosen_days(call))) {
      latencies.add(static_cast<double>(minute.microseconds) / 1000, minute.queries,
                    minute.percentile(0) / 1000, minute.percentile(1) / 1000);
    }
  }
  call.reply(latencies.to_json("queryCount", "QueryLatency"));
}

void summarize_jobs(Call& call) {
  const TimeRange days = chosen_days(call);
  Summary times;
  for (const std::string& project : chosen_projects(call)) {
    const catalog::JobFilter filter{
        .projects = {project}, .statuses = {catalog::JobStatus::kFinished}, .changed_since = days.start};
    for (const catalog::Job& job : engine::JobQueue(call.engine().core()).list(filter, {}, &call.caller())) {
      if (days.contains(job.ended) && is_chosen_cube(call, job.cube)) {
        times.add(static_cast<double>(job.ended - job.started));
      }
    }
  }
  call.reply(times.to_json("jobCount", "JobBuildTime"));
}

}  // namespace

void add_dashboard_routes(Routes& routes) {
  std::vector<QueryParameter> parameters{{"projectName", "Only this one of the caller's projects"},
                                         {"cubeName", "Only this cube"}};
  routes.begin_group("History");
  routes.add(
      {.pattern = "/kylin/api/dashboard/metric/cube",
       .permission = signed_in(),
       .summary = "Count the cubes, and get their size as a share of their source's",
       .parameters = parameters,
       .reply = R"({"totalCube":2,"avgCubeExpansion":0.15,"maxCubeExpansion":0.2,"minCubeExpansion":0.1})",
       .handler = summarize_expansion});
  parameters.push_back({"startTime", "The first day, as yyyy-MM-dd"});
  parameters.push_back({"endTime", "The last day"});
  routes.add(
      {.pattern = "/kylin/api/dashboard/metric/query",
       .permission = signed_in(),
       .summary = "Count the queries, and get their milliseconds",
       .parameters = parameters,
       .reply = R"({"queryCount":120,"avgQueryLatency":0.9,"maxQueryLatency":23.5,"minQueryLatency":0.1})",
       .handler = summarize_queries});
  routes.add(
      {.pattern = "/kylin/api/dashboard/metric/job",
       .permission = signed_in(),
       .summary = "Count the finished jobs, and get their milliseconds",
       .parameters = parameters,
       .reply = R"({"jobCount":2,"avgJobBuildTime":850.5,"maxJobBuildTime":901.0,"minJobBuildTime":800.0})",
       .handler = summarize_jobs});
}

}  // namespace cubit::server
