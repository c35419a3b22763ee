#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/browse/samples.hpp"
#include "server/api/json_values.hpp"
#include "server/api/projects/facades.hpp"
#include "server/api/projects/shapes.hpp"
#include "server/api/projects/submission.hpp"
#include "server/api/route_groups.hpp"

namespace cubit::server::native {
namespace {

using engine::Role;
using engine::Sample;

constexpr std::int64_t kUsualPreviewRows = 100;

constexpr const char* kTable =
    R"({"name":"sales","description":"","schema":"DEFAULT","kind":"table","origin":"file",
        "columns":[{"name":"dt","type":"DATE"}]})";
constexpr const char* kPreview = R"({"columns":[{"name":"dt","type":"DATE"}],"rows":[["2024-01-31"]]})";
constexpr const char* kStatistics =
    R"({"rows":1000,"columns":[{"name":"dt","type":"DATE","nulls":0,"distinct":31,"min":"2024-01-01","max":"2024-01-31"}]})";
constexpr const char* kModel =
    R"({"name":"star","description":"","partition_columns":["dt"],"filter":"NOT is_test","cubes":["sales_cube"],
        "tables":[{"table":"shops","alias":"shops","parent":"sales","type":"left","one_to_many":false,
                   "keys":[{"foreign":["shop_id"],"primary":["id"]}]}]})";

Json json_of(const engine::Overview& project, const engine::Relation& table) {
  Json json = labelled(table.name, project.labels(table.kind, table.name));
  json["schema"] = table.schema;
  json["kind"] = table.kind;
  json["origin"] = table.kind != engine::kTableKind ? Json()
                   : table.origin                   ? Json(name_of(*table.origin))
                                                    : Json("file");
  json["columns"] = columns_json(table.columns);
  return json;
}

void list_tables(Call& call) {
  const engine::Overview project = overview_of(call);
  Json tables = Json::array();
  for (const engine::Relation& table : project.relations()) {
    tables.push_back(json_of(project, table));
  }
  call.reply(tables);
}

void show_table(Call& call) {
  const engine::Overview project = overview_of(call);
  call.reply(json_of(project, project.relation(call.path("table"))));
}

void reload_table(Call& call) {
  const std::string name = overview_of(call).relation(call.path("table")).name;
  const engine::Reloaded reloaded =
      definitions_of(call).reload(call.project(), {name}, call.query_boolean("force").value_or(false));
  if (reloaded.tables.empty()) {
    throw UserError(ErrorCode::kBadSource, "'{}' has no source that can be reached, so it keeps its columns.",
                    name);
  }
  call.reply({{"changes", reloaded.report.changes}, {"discards", reloaded.report.discards}});
}

Json preview(Call& call, const Sample& sample) {
  const std::vector<Column> columns = sample.rows(call.query_integer("limit").value_or(kUsualPreviewRows));
  return {{"columns", columns_json(sample.columns())}, {"rows", rows_as_text(columns)}};
}

Json statistics(const Sample& sample) {
  const engine::TableStatistics found = sample.statistics();
  Json columns = Json::array();
  for (const engine::ColumnStatistics& one : found.columns) {
    columns.push_back({{"name", one.column.name},
                       {"type", one.column.type},
                       {"nulls", one.nulls},
                       {"distinct", one.distinct},
                       {"min", or_null(one.least)},
                       {"max", or_null(one.greatest)}});
  }
  return {{"rows", found.rows}, {"columns", std::move(columns)}};
}

Sample sample_of(Call& call) {
  return Sample::of_table(call.engine(), call.project(), call.path("table"), call.shared_caller(),
                          call.control());
}

void inspect(Call& call) {
  with_submitted_definitions(call, [&](const ProjectDefinition& written) {
    const Sample sample =
        Sample::of_definition(call.engine(), call.project(), written, &call.caller(), call.control());
    Json reply = preview(call, sample);
    reply["statistics"] = call.query_boolean("statistics").value_or(false) ? statistics(sample) : Json();
    call.reply(reply);
  });
}

Json names_of(const BoundExpr& key) {
  Json names = Json::array();
  std::ranges::transform(key.columns, std::back_inserter(names), &BoundColumn::name);
  return names;
}

Json json_of(const engine::Overview& project, const engine::Model& model) {
  const std::string& name = model.definition.name.text;
  Json tables = Json::array();
  for (const ModelNode& node : model.bound.nodes) {
    Json keys = Json::array();
    for (const JoinKey& key : node.keys) {
      keys.push_back({{"foreign", names_of(key.foreign)}, {"primary", names_of(key.primary)}});
    }
    tables.push_back({{"table", node.table},
                      {"alias", node.alias},
                      {"parent", node.parent < 0 ? Json() : Json(model.bound.nodes[node.parent].alias)},
                      {"type", node.parent < 0 ? Json() : Json(node.inner ? "inner" : "left")},
                      {"one_to_many", node.one_to_many},
                      {"keys", std::move(keys)}});
  }
  Json json = labelled(name, project.labels(engine::kModelKind, name));
  json["tables"] = std::move(tables);
  json["filter"] = model.definition.filter ? Json(model.definition.filter->text) : Json();
  json["partition_columns"] = Json::array();
  if (model.partitioning) {
    std::ranges::copy(model.partitioning->columns(), std::back_inserter(json["partition_columns"]));
  }
  json["cubes"] = Json::array();
  for (const engine::Cube* cube : project.cubes()) {
    if (cube->model == &model) {
      json["cubes"].push_back(cube->name());
    }
  }
  return json;
}

void list_models(Call& call) {
  const engine::Overview project = overview_of(call);
  Json models = Json::array();
  for (const engine::Model* model : project.models()) {
    models.push_back(json_of(project, *model));
  }
  call.reply(models);
}

void show_model(Call& call) {
  const engine::Overview project = overview_of(call);
  call.reply(json_of(project, project.model(call.path("model"))));
}

}  // namespace

void add_table_routes(Routes& routes) {
  const auto add = [&](Role role, const std::string& ending, Route route) {
    route.pattern = "/api/projects/{project}/" + ending;
    route.permission = needs(role, project_in_path());
    routes.add(std::move(route));
  };
  const QueryParameter limit{"limit", "The most rows to show: 100 unless given, and at most 1,000",
                             "integer"};
  routes.begin_group("Tables");
  add(Role::kQuery, "tables",
      {.summary = "List the tables, views and columns that your SQL can read",
       .reply = fmt::format("[{}]", kTable),
       .handler = list_tables});
  add(Role::kQuery, "tables/{table}",
      {.summary = "Show a table or a view", .reply = kTable, .handler = show_table});
  add(Role::kManagement, "tables/{table}",
      {.method = Method::kPatch,
       .summary = "Change a table's description",
       .body = kDescriptionExample,
       .handler = [](Call& call) { set_description(call, engine::kTableKind, call.path("table")); }});
  add(Role::kQuery, "tables/{table}/preview",
      {.summary = "Show the first rows, as text",
       .parameters = {limit},
       .reply = kPreview,
       .handler = [](Call& call) { call.reply(preview(call, sample_of(call))); }});
  add(Role::kQuery, "tables/{table}/statistics",
      {.summary = "Count rows, NULLs and distinct values, by reading the table",
       .reply = kStatistics,
       .handler = [](Call& call) { call.reply(statistics(sample_of(call))); }});
  add(Role::kManagement, "tables/{table}/reload",
      {.method = Method::kPost,
       .summary = "Read a table's columns from its source again",
       .parameters = {force_parameter()},
       .reply =
           R"({"changes":["Change table sales: add column note VARCHAR"],"discards":["Discard 2 segments"]})",
       .handler = reload_table});
  routes.add({.method = Method::kPost,
              .pattern = "/api/projects/{project}/inspect",
              .permission = system_admin(project_in_path()),
              .summary = "Preview the table that JSON or YAML defines, without registering it",
              .parameters = {limit, {"statistics", "Also read it whole, for its statistics", "boolean"}},
              .body = R"({"tables":{"sales":{"path":"/data/sales.csv"}}})",
              .reply = kPreview,
              .handler = inspect});
  routes.begin_group("Models");
  add(Role::kQuery, "models",
      {.summary = "List the models", .reply = fmt::format("[{}]", kModel), .handler = list_models});
  add(Role::kQuery, "models/{model}",
      {.summary = "Show a model's tree of joins", .reply = kModel, .handler = show_model});
  add(Role::kManagement, "models/{model}",
      {.method = Method::kPatch,
       .summary = "Change a model's description",
       .body = kDescriptionExample,
       .handler = [](Call& call) { set_description(call, engine::kModelKind, call.path("model")); }});
}

}  // namespace cubit::server::native
