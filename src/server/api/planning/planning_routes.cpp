#include <nlohmann/json.hpp>

#include "engine/planning/advising.hpp"
#include "server/api/planning/facade.hpp"
#include "server/api/projects/shapes.hpp"
#include "server/api/route_groups.hpp"
#include "server/results/planning.hpp"

namespace cubit::server {
namespace {

using engine::Role;

constexpr const char* kCuboid =
    R"({"dimensions": ["dt", "city"], "parent": 0, "depth": 1, "rows": 900, "bytes": 4200,
  "shrink": 0.125, "basis": "exact", "built": true, "pinned": false, "hits": 4, "exact_hits": 1})";
constexpr const char* kFigures =
    R"({"cuboids": 12, "rows": 90000, "bytes": 420000, "query_seconds": 0.0002})";
constexpr const char* kWarning = R"({"code": "expansion", "message": "The expansion rate is 1200%: ..."})";

std::string statistics_example() {
  return fmt::format(R"({{"cube": "sales_cube", "dimensions": ["dt", "city"], "chosen_by": "planner",
    "estimate": {{"sampled_rows": 50000, "build_seconds": 1.5, "precision": "Rows are ..."}}, "segments": 3,
    "source_rows": 100000, "source_bytes": 2400000, "bytes": 420000, "key_bytes": 90000,
    "expansion_rate": 0.175, "queries": 8, "missed": 0, "cuboid_count": 1, "cuboids": [{}],
    "measures": [{{"name": "total", "bytes": 9000}}],
    "dictionaries": [{{"name": "city", "values": 30, "bytes": 300}}], "warnings": [{}]}})",
                     kCuboid, kWarning);
}

/// A number of bytes, or a text such as "2GB"; 0 if there is none.
std::uint64_t budget_in(const Json& body) {
  const Json budget = body.is_object() ? body.value("budget", Json()) : Json();
  return budget.is_null()
             ? 0
             : engine::parse_budget(budget.is_string() ? budget.get<std::string>() : budget.dump());
}

std::vector<std::vector<std::string>> cuboids_in(const Json& listed) {
  const auto is_list_of_names = [](const Json& key) {
    return key.is_array() && std::ranges::all_of(key, [](const Json& name) { return name.is_string(); });
  };
  if (!listed.is_array() || !std::ranges::all_of(listed, is_list_of_names)) {
    throw UserError(ErrorCode::kInvalidArgument,
                    R"('cuboids' takes lists of dimensions, like [["dt", "city"], ["dt"]].)");
  }
  return listed.get<std::vector<std::vector<std::string>>>();
}

void get_statistics(Call& call) {
  const std::string segment = call.query("segment").value_or("");
  const bool estimates = call.query_boolean("estimate").value_or(false);
  call.reply(results::json_of(estimates || !segment.empty()
                                  ? planning_of(call).statistics(cube_of(call), segment, call.control())
                                  : planning_of(call).built_statistics(cube_of(call), call.control())));
}

void estimate(Call& call) {
  const Json& body = call.body();
  call.reply(results::json_of(
      planning_of(call).estimate({.project = call.project(),
                                  .yaml = required_text_field(body, "yaml"),
                                  .cube = text_field(body, "cube").value_or(""),
                                  .thorough = boolean_field(body, "thorough").value_or(false)},
                                 call.control())));
}

void advise(Call& call) {
  const Json& body = call.body();
  engine::AdviceRequest request{.project = call.project(),
                                .tables = list_field(body, "tables"),
                                .history = boolean_field(body, "history").value_or(false),
                                .budget = budget_in(body)};
  if (body.contains("queries") && body["queries"].is_array() && !body["queries"].empty()) {
    request.logs.push_back({"queries", to_text(body["queries"])});
  } else if (!body.contains("queries") || !body["queries"].is_array()) {
    if (std::string text = text_field(body, "queries").value_or(""); !text.empty()) {
      request.logs.push_back({"queries", std::move(text)});
    }
  }
  call.reply(results::json_of(engine::advise(call.engine().core(), request, &call.caller(), call.control())));
}

void get_forecast(Call& call) {
  const std::optional<std::string> budget = call.query("budget");
  call.reply(results::json_of(
      planning_of(call).forecast(cube_of(call), budget ? engine::parse_budget(*budget) : 0, call.control())));
}

void optimize(Call& call) {
  const Json& body = call.body();
  allow_only_fields(body, {"budget", "cuboids", "reset"});
  engine::OptimizeRequest request{.cube = cube_of(call),
                                  .budget = budget_in(body),
                                  .reset = boolean_field(body, "reset").value_or(false)};
  if (body.contains("cuboids") && !body["cuboids"].is_null()) {
    request.cuboids = cuboids_in(body["cuboids"]);
  }
  call.reply(native::job_json(call, planning_of(call).submit(request)), native::kAccepted);
}

void get_autopilot_log(Call& call) {
  call.reply(results::json_of(planning_of(call).autopilot_log(cube_of(call))));
}

}  // namespace

void add_planning_routes(Routes& routes) {
  const std::string cube = "/api/projects/{project}/cubes/{cube}";
  routes.begin_group("Statistics and planning");
  routes.add(
      {.pattern = cube + "/statistics",
       .permission = needs(Role::kQuery, project_in_path()),
       .summary = "The cuboid tree with rows, bytes and hits, the expansion rate, and warnings",
       .parameters = {{"segment", "Only the segment of this name"},
                      {"estimate", "If nothing is built, estimate from the source; needs the operation role",
                       "boolean"}},
       .reply = statistics_example(),
       .handler = get_statistics});
  routes.add(
      {.method = Method::kPost,
       .pattern = "/api/projects/{project}/estimate",
       .permission = needs(Role::kManagement, project_in_path()),
       .summary = "The cuboids, size and build time of a definition, which is not applied",
       .body =
           R"({"yaml": "cubes: {c: {model: sales_star, dimensions: [dt, city]}}", "cube": "c", "thorough": false})",
       .reply = statistics_example(),
       .handler = estimate});
  routes.add({.method = Method::kPost,
              .pattern = "/api/projects/{project}/advise",
              .permission = needs(Role::kManagement, project_in_path()),
              .summary = "Models and cubes for some tables or queries, as YAML, which is not applied",
              .body = R"({"tables": ["sales"], "queries": "SELECT city, SUM(amount) FROM sales GROUP BY 1",
                   "history": false, "budget": "2GB"})",
              .reply = R"({"yaml": "cubes: ...", "cubes": ["sales_cube"], "coverage": 0.75, "bytes": 420000,
                    "queries": [{"sql": "SELECT ...", "origin": "queries:1", "runs": 3, "served": true,
                                 "cubes": ["sales_cube"], "reason": ""}]})",
              .handler = advise});
  routes.add(
      {.pattern = cube + "/forecast",
       .permission = needs(Role::kOperation, project_in_path()),
       .summary = "The cuboids that the planner would choose, with their size, build time and query time",
       .parameters = {{"budget", "The most that the segments may take, such as 2GB"}},
       .reply = fmt::format(
           R"({{"cube": "sales_cube", "budget": 1000000, "queries": 8, "before": {0}, "after": {0},
                "build_seconds": 0.5, "cuboids": [{1}], "added": [{1}], "dropped": [{1}], "warnings": [{2}]}})",
           kFigures, kCuboid, kWarning),
       .handler = get_forecast});
  routes.add(
      {.method = Method::kPost,
       .pattern = cube + "/optimize",
       .permission = needs(Role::kOperation, project_in_path()),
       .summary = "Queue a job that gives the cube the cuboids of a forecast or, without any, plans them",
       .body = R"({"budget": "2GB", "cuboids": [["dt", "city"], ["city"]], "reset": false})",
       .reply = native::kQueuedJobExample,
       .handler = optimize});
  routes.add({.pattern = cube + "/autopilot",
              .permission = needs(Role::kQuery, project_in_path()),
              .summary = "The autopilot's decisions, newest first",
              .reply = fmt::format(
                  R"([{{"time": "2024-01-31T08:30:15.250Z", "action": "optimize", "reason": "Adding ...",
                "job": 7, "budget": 1000000, "queries": 80, "before": {0}, "after": {0}}}])",
                  kFigures),
              .handler = get_autopilot_log});
}

}  // namespace cubit::server
