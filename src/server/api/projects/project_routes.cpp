#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "model/mistake.hpp"
#include "model/yaml.hpp"
#include "model/yaml/shape.hpp"
#include "server/api/projects/facades.hpp"
#include "server/api/projects/shapes.hpp"
#include "server/api/projects/submission.hpp"
#include "server/api/route_groups.hpp"

namespace cubit::server::native {
namespace {

using engine::Role;

constexpr const char* kProject =
    R"({"name":"shop","description":"Sales","owner":"ADMIN","created":"2024-01-31T08:30:15.250Z",
        "modified":"2024-01-31T08:30:15.250Z","dialect":"duckdb","role":"query","tables":2,"models":1,"cubes":1})";
constexpr const char* kDefinitions =
    R"json({"cubes":{"sales_cube":{"model":"star","dimensions":["dt","city"],"measures":["SUM(amount)"]}}})json";

Json json_of(Call& call, const engine::Overview& project) {
  Json json = labelled(project.name(), project.labels(engine::kProjectKind, ""));
  json["dialect"] = project.dialect() == Dialect::kKylin ? "kylin" : "duckdb";
  json["role"] = name_of(call.caller().role_in(project.name()));
  json["tables"] = project.tables().size();
  json["models"] = project.models().size();
  json["cubes"] = project.cubes().size();
  return json;
}

void list_projects(Call& call) {
  Json projects = Json::array();
  for (const std::string& name : projects_of(call, call.caller(), Role::kQuery)) {
    projects.push_back(json_of(call, overview_of(call, name)));
  }
  call.reply(projects);
}

void show_project(Call& call) { call.reply(json_of(call, overview_of(call))); }

void create_project(Call& call) {
  const std::string name = required_text_field(call.body(), "name");
  const Text dialect{text_field(call.body(), "dialect").value_or("duckdb")};
  definitions_of(call).create_project(
      name, parse_choice(dialect, "dialect", {"duckdb", "kylin"}) == 0 ? Dialect::kDuckDb : Dialect::kKylin,
      text_field(call.body(), "description").value_or(""));
  call.reply(json_of(call, overview_of(call, name)), kCreated);
}

/// Keeps only what the query string names under `parameter`.
template <class Definition>
void keep_named(Call& call, const char* parameter, std::vector<Definition>& all) {
  const std::optional<std::string> name = call.query(parameter);
  std::erase_if(all, [&](const Definition& one) { return !name || !same_name(one.name.text, *name); });
  if (name && all.empty()) {
    throw UserError(ErrorCode::kNotFound, "Project '{}' has no {} '{}'.", call.project(), parameter, *name);
  }
}

void show_definitions(Call& call) {
  ProjectDefinition all = definitions_of(call).read(call.project())->definition();
  if (call.query("source") || call.query("table") || call.query("model") || call.query("cube") ||
      call.query("view")) {
    keep_named(call, "source", all.sources);
    keep_named(call, "table", all.tables);
    keep_named(call, "model", all.models);
    keep_named(call, "cube", all.cubes);
    keep_named(call, "view", all.views);
  }
  if (parse_choice({call.query("format").value_or("json")}, "format", {"json", "yaml"}) == 0) {
    call.reply(yaml::to_json(to_yaml(all)));
  } else {
    call.reply_text(to_yaml(all), "application/yaml;charset=UTF-8");
  }
}

/// How many cuboids each of the written cubes has.
Json cuboid_counts(const ProjectDefinition& written, const engine::Project& project) {
  Json counts = Json::object();
  for (const CubeDefinition& cube : written.cubes) {
    counts[cube.name.text] = project.cube(cube.name.text).bound().cuboids.size();
  }
  return counts;
}

void apply_definitions(Call& call) {
  const engine::ApplyOptions options{.dry_run = call.query_boolean("dry_run").value_or(false),
                                     .force = call.query_boolean("force").value_or(false)};
  with_submitted_definitions(call, [&](const ProjectDefinition& written) {
    const auto [report, project] = definitions_of(call).apply(call.project(), written, options);
    const std::string yaml = to_yaml(written);
    call.reply({{"applied", !options.dry_run},
                {"changes", report.changes},
                {"discards", report.discards},
                {"cuboids", cuboid_counts(written, *project)},
                {"definitions", yaml::to_json(yaml)},
                {"yaml", yaml}});
  });
}

void add_definition_routes(Routes& routes) {
  routes.begin_group("Definitions");
  routes.add({.pattern = "/api/projects/{project}/definitions",
              .permission = needs(Role::kManagement, project_in_path()),
              .summary = "Show a project's definitions, or those that are named, as JSON or YAML",
              .parameters = {{"format", "json (the default) or yaml"},
                             {"source", "A source's name"},
                             {"table", "A table's name"},
                             {"model", "A model's name"},
                             {"cube", "A cube's name"},
                             {"view", "A view's name"}},
              .reply = kDefinitions,
              .handler = show_definitions});
  routes.add(
      {.method = Method::kPost,
       .pattern = "/api/projects/{project}/definitions",
       .permission = needs(Role::kManagement, project_in_path()),
       .summary =
           "Create or update what JSON or YAML defines. Only system admins may define sources and tables",
       .parameters = {{"dry_run", "Only report what would change", "boolean"}, force_parameter()},
       .body = kDefinitions,
       .reply = R"({"applied":true,"changes":["Create cube sales_cube"],"discards":["Discard 2 segments"],
                           "cuboids":{"sales_cube":4},"definitions":{},"yaml":"cubes: ..."})",
       .handler = apply_definitions});
  for (const auto& [kind, role] : {std::pair{engine::kSourceKind, Role::kSystemAdmin},
                                   {engine::kTableKind, Role::kProjectAdmin},
                                   {engine::kModelKind, Role::kManagement},
                                   {engine::kViewKind, Role::kManagement}}) {
    routes.add({.method = Method::kDelete,
                .pattern = fmt::format("/api/projects/{{project}}/{0}s/{{{0}}}", kind),
                .permission = role == Role::kSystemAdmin ? system_admin(project_in_path())
                                                         : needs(role, project_in_path()),
                .summary = fmt::format("Drop a {} that nothing uses", kind),
                .handler = [name = std::string(kind)](Call& call) {
                  definitions_of(call).drop(call.project(), name, call.path(name));
                }});
  }
}

}  // namespace

void add_project_routes(Routes& routes) {
  routes.begin_group("Projects");
  routes.add({.pattern = "/api/projects",
              .permission = signed_in(),
              .summary = "List the projects in which you have a role",
              .reply = fmt::format("[{}]", kProject),
              .handler = list_projects});
  routes.add({.method = Method::kPost,
              .pattern = "/api/projects",
              .permission = system_admin(),
              .summary = "Create an empty project",
              .body = R"({"name":"shop","description":"Sales","dialect":"duckdb"})",
              .reply = kProject,
              .handler = create_project});
  routes.add({.pattern = "/api/projects/{project}",
              .permission = needs(Role::kQuery, project_in_path()),
              .summary = "Show a project",
              .reply = kProject,
              .handler = show_project});
  routes.add({.method = Method::kPatch,
              .pattern = "/api/projects/{project}",
              .permission = needs(Role::kProjectAdmin, project_in_path()),
              .summary = "Change a project's description",
              .body = kDescriptionExample,
              .handler = [](Call& call) { set_description(call, engine::kProjectKind, ""); }});
  routes.add({.method = Method::kDelete,
              .pattern = "/api/projects/{project}",
              .permission = system_admin(project_in_path()),
              .summary = "Drop a project, with its cubes, jobs, history and grants",
              .parameters = {force_parameter()},
              .handler = drop_project});
  add_definition_routes(routes);
}

}  // namespace cubit::server::native
