#include <nlohmann/json.hpp>

#include "engine/engine.hpp"
#include "engine/sources/sources.hpp"
#include "server/api/projects/shapes.hpp"
#include "server/api/route_groups.hpp"

namespace cubit::server {
namespace {

using engine::Role;

engine::Sources sources(Call& call) { return {call.engine().core(), &call.caller()}; }
engine::SourceName source_in_path(Call& call) { return {call.project(), call.path("source")}; }
engine::SourceName source_in_query(Call& call) { return {call.project(), call.query("source").value_or("")}; }

void list_sources(Call& call) {
  Json all = Json::array();
  for (const engine::SourceInfo& info : sources(call).list(call.project())) {
    all.push_back({{"name", info.name},
                   {"kind", info.kind},
                   {"can_browse", info.can_browse},
                   {"settings", info.settings},
                   {"tables", info.tables}});
  }
  call.reply(all);
}

void test_source(Call& call) {
  std::map<std::string, std::string> settings;
  const Json given = call.body().is_object() ? call.body().value("settings", Json::object()) : Json();
  if (!given.is_object()) {
    throw UserError(ErrorCode::kInvalidArgument, "The body and its 'settings' must be objects.");
  }
  for (const auto& [key, value] : given.items()) {
    settings[key] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  call.reply({{"connected_to", sources(call).test(source_in_path(call), settings, call.control())}});
}

void list_tables(Call& call) {
  Json all = Json::array();
  for (const engine::SourceTable& table :
       sources(call).tables(source_in_path(call), call.path("schema"), call.control())) {
    all.push_back({{"name", table.name},
                   {"is_view", table.is_view},
                   {"loaded_as", table.loaded_as.empty() ? Json() : Json(table.loaded_as)}});
  }
  call.reply(all);
}

void list_columns(Call& call) {
  call.reply(native::columns_json(
      sources(call).columns(source_in_path(call), call.path("schema"), call.path("table"), call.control())));
}

void sync_tables(Call& call) {
  allow_only_fields(call.body(), {"tables", "dry_run", "force"});
  const engine::SyncReport report =
      sources(call).sync(source_in_path(call), list_field(call.body(), "tables"),
                         {boolean_field(call.body(), "dry_run").value_or(false),
                          boolean_field(call.body(), "force").value_or(false)},
                         call.control());
  call.reply({{"tables", report.loaded},
              {"changes", report.applied.changes},
              {"discards", report.applied.discards}});
}

void list_kylin_tables(Call& call) {
  Json names = Json::array();
  for (const engine::SourceTable& table :
       sources(call).tables(source_in_query(call), call.path("database"), call.control())) {
    names.push_back(table.name);
  }
  call.reply(names);
}

void add_kylins(Routes& routes) {
  const std::vector<QueryParameter> parameters = {{"project", "The project"},
                                                  {"source", "Needed only if it has several"}};
  routes.add({.pattern = "/kylin/api/tables/hive",
              .permission = needs(Role::kProjectAdmin, project_in_query()),
              .summary = "List the databases or schemas of the project's source",
              .parameters = parameters,
              .reply = R"(["public"])",
              .handler = [](Call& call) {
                call.reply(sources(call).schemas(source_in_query(call), call.control()));
              }});
  routes.add({.pattern = "/kylin/api/tables/hive/{database}",
              .permission = needs(Role::kProjectAdmin, project_in_query()),
              .summary = "List the tables of one of them",
              .parameters = parameters,
              .reply = R"(["sales"])",
              .handler = list_kylin_tables});
}

}  // namespace

void add_source_routes(Routes& routes) {
  const std::string all = "/api/projects/{project}/sources";
  const Permission browses = needs(Role::kProjectAdmin, project_in_path());
  routes.begin_group("Sources");
  routes.add(
      {.pattern = all,
       .permission = needs(Role::kManagement, project_in_path()),
       .summary = "List the sources; system admins also get their settings, with secrets masked",
       .reply =
           R"([{"name":"erp","kind":"database","can_browse":true,"settings":{"url":"jdbc:postgresql://localhost/erp"},"tables":["sales"]}])",
       .handler = list_sources});
  routes.add({.method = Method::kPost,
              .pattern = all + "/{source}/test",
              .permission = system_admin(project_in_path()),
              .summary = "Connect to a source, as it is stored or with other settings",
              .body = R"({"settings":{"url":"jdbc:postgresql://localhost/erp","user":"reader"}})",
              .reply = R"({"connected_to":"PostgreSQL 15.4"})",
              .handler = test_source});
  routes.add({.pattern = all + "/{source}/schemas",
              .permission = browses,
              .summary = "List a source's schemas",
              .reply = R"(["public"])",
              .handler = [](Call& call) {
                call.reply(sources(call).schemas(source_in_path(call), call.control()));
              }});
  routes.add({.pattern = all + "/{source}/schemas/{schema}/tables",
              .permission = browses,
              .summary = "List a schema's tables",
              .reply = R"([{"name":"sales","is_view":false,"loaded_as":"sales"}])",
              .handler = list_tables});
  routes.add({.pattern = all + "/{source}/schemas/{schema}/tables/{table}",
              .permission = browses,
              .summary = "List the columns that a table would have",
              .reply = R"([{"name":"dt","type":"DATE"}])",
              .handler = list_columns});
  routes.add(
      {.method = Method::kPost,
       .pattern = all + "/{source}/sync",
       .permission = system_admin(project_in_path()),
       .summary = "Add tables from a source, or read their schemas again",
       .body = R"({"tables":["public.sales","stock.*"],"dry_run":false,"force":false})",
       .reply =
           R"({"tables":["sales"],"changes":["Change table sales: add column note VARCHAR"],"discards":["..."]})",
       .handler = sync_tables});
  add_kylins(routes);
}

}  // namespace cubit::server
