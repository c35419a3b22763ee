#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "engine/browse/samples.hpp"
#include "engine/definitions/descriptors.hpp"
#include "engine/engine.hpp"
#include "engine/sources/sources.hpp"
#include "model/kylin/tables.hpp"
#include "server/api/kylin/entities.hpp"
#include "server/api/projects/facades.hpp"
#include "server/api/route_groups.hpp"
#include "server/http/syntax.hpp"
#include "server/results/kylin_writer.hpp"
#include "sql/files.hpp"

namespace cubit::server::kylin_api {
namespace {

using engine::Role;
using kylin::datatype_of;
using kylin::with_database;

constexpr const char* kTable =
    R"json({"name":"SALES","database":"DEFAULT","columns":[{"id":"1","name":"PRICE","datatype":"decimal(19,4)"}]})json";
constexpr const char* kLoaded = R"({"result.loaded":["DEFAULT.SALES"],"result.unloaded":["DEFAULT.GONE"]})";

/// Kylin's JDBC driver fails on any other key.
Json column_metadata(const engine::Relation& table, const ColumnDefinition& column, std::size_t position) {
  const Type shown = sql::parse_type(datatype_of(column.type)).type;
  const results::KylinType type = results::kylin_type_of(shown);
  const bool is_decimal = shown.id == TypeId::kDecimal;
  const int size = is_decimal || shown.id == TypeId::kVarchar ? type.precision : -1;
  return {{"table_CAT", "defaultCatalog"},
          {"table_SCHEM", table.schema},
          {"table_NAME", table.local_name},
          {"column_NAME", column.name},
          {"data_TYPE", type.code},
          {"type_NAME", is_decimal ? fmt::format("DECIMAL({}, {})", type.precision, type.scale)
                        : size > 0 ? fmt::format("{}({})", type.name, size)
                                   : std::string(type.name)},
          {"column_SIZE", size},
          {"buffer_LENGTH", -1},
          {"decimal_DIGITS", type.scale},
          {"num_PREC_RADIX", 10},
          {"nullable", 1},
          {"remarks", nullptr},
          {"column_DEF", nullptr},
          {"sql_DATA_TYPE", -1},
          {"sql_DATETIME_SUB", -1},
          {"char_OCTET_LENGTH", size},
          {"ordinal_POSITION", position},
          {"is_NULLABLE", "YES"},
          {"scope_CATLOG", nullptr},
          {"scope_SCHEMA", nullptr},
          {"scope_TABLE", nullptr},
          {"source_DATA_TYPE", -1},
          {"is_AUTOINCREMENT", ""}};
}

Json table_metadata(const engine::Relation& table) {
  Json columns = Json::array();
  for (const ColumnDefinition& column : table.columns) {
    columns.push_back(column_metadata(table, column, columns.size() + 1));
  }
  return {{"table_CAT", "defaultCatalog"},
          {"table_SCHEM", table.schema},
          {"table_NAME", table.local_name},
          {"table_TYPE", table.kind == engine::kTableKind ? "TABLE" : "VIEW"},
          {"remarks", nullptr},
          {"type_CAT", nullptr},
          {"type_SCHEM", nullptr},
          {"type_NAME", nullptr},
          {"self_REFERENCING_COL_NAME", nullptr},
          {"ref_GENERATION", nullptr},
          {"columns", std::move(columns)}};
}

void tables_and_columns(Call& call) {
  Json tables = Json::array();
  if (const std::optional<std::string> project = call.query("project")) {
    std::ranges::transform(overview_of(call, *project).relations(), std::back_inserter(tables),
                           table_metadata);
  }
  call.response().never_compress();  // Kylin's ODBC driver cannot read it otherwise.
  call.reply(tables);
}

Json table_descriptor(Call& call, const engine::Overview& project, const engine::Relation& table) {
  Json columns = Json::array();
  for (const ColumnDefinition& column : table.columns) {
    columns.push_back({{"id", std::to_string(columns.size() + 1)},
                       {"name", column.name},
                       {"datatype", datatype_of(column.type)}});
  }
  const int source_type = table.origin == SourceKind::kKafka      ? 1
                          : table.origin == SourceKind::kDatabase ? 8
                                                                  : 0;
  Json descriptor =
      entity(uuid_of(engine::kTableKind, project.name(), table.name),
             project.labels(engine::kTableKind, table.name).modified,
             {{"name", table.local_name},
              {"database", table.schema},
              {"table_type", table.kind == engine::kTableKind ? "EXTERNAL_TABLE" : "VIRTUAL_VIEW"},
              {"source_type", source_type},
              {"columns", std::move(columns)}});
  if (call.query_boolean("ext").value_or(false)) {
    descriptor["cardinality"] = project.cardinalities(table);
    descriptor["exd"] = Json::object();
  }
  return descriptor;
}

void list_tables(Call& call) {
  const engine::Overview project = overview_of(call);
  Json tables = Json::array();
  for (const engine::Relation& table : project.tables()) {
    tables.push_back(table_descriptor(call, project, table));
  }
  call.reply(tables);
}

void show_table(Call& call) {
  const engine::Overview project = overview_of(call);
  call.reply(table_descriptor(call, project, project.relation(call.path("table"))));
}

std::vector<std::string> tables_in_path(Call& call) {
  const std::vector<std::string_view> names = http::items_of(call.path("tables"), ',');
  if (names.empty()) {
    throw UserError(ErrorCode::kInvalidArgument, "Name a table, as DATABASE.TABLE.");
  }
  return {names.begin(), names.end()};
}

/// A table that was named counts as unloaded only if no project could load it.
void reload(Call& call, const std::vector<std::string>& projects, const std::vector<std::string>& tables) {
  std::vector<std::string> loaded;
  std::vector<std::string> unloaded;
  for (const std::string& project : projects) {
    const engine::Reloaded reloaded = definitions_of(call).reload(project, tables, is_forced(call));
    std::ranges::transform(reloaded.tables, std::back_inserter(loaded), with_database);
    std::ranges::transform(reloaded.missed, std::back_inserter(unloaded), with_database);
  }
  std::erase_if(unloaded, [&](const std::string& name) {
    return !tables.empty() &&
           std::ranges::any_of(loaded, [&](const std::string& other) { return same_name(name, other); });
  });
  std::ranges::sort(unloaded);
  unloaded.erase(std::ranges::unique(unloaded).begin(), unloaded.end());
  call.reply({{"result.loaded", loaded}, {"result.unloaded", unloaded}});
}

/// A system admin also adds those that the project lacks and its source has.
void load_tables(Call& call) {
  const std::vector<std::string> tables = tables_in_path(call);
  const std::shared_ptr<const engine::Project> project = definitions_of(call).read(call.project());
  for (const std::string& name : tables) {
    try {
      if (call.caller().is_system_admin() && engine::find_kylin_table(*project, name) == nullptr) {
        engine::Sources(call.engine().core(), &call.caller())
            .sync({call.project(), call.query("source").value_or("")}, {name}, {}, call.control(),
                  engine::Naming::kKylin);
      }
    } catch (const UserError& error) {
      if (error.code() != ErrorCode::kNotFound) {
        throw;
      }
    }
  }
  reload(call, {call.project()}, tables);
}

void refresh_tables(Call& call) {
  std::vector<std::string> tables = call.query_list("tables");
  std::ranges::copy(list_field(call.body(), "tables"), std::back_inserter(tables));
  const std::string project = call.query("project").value_or(text_field(call.body(), "project").value_or(""));
  if (project.empty() && call.caller().highest_role() < Role::kManagement) {
    throw UserError(ErrorCode::kForbidden,
                    "Reloading tables needs the management role. Ask an admin for it.");
  }
  reload(call, project.empty() ? projects_of(call, call.caller(), Role::kManagement) : std::vector{project},
         tables);
}

void unload_tables(Call& call) {
  std::vector<std::string> dropped;
  std::vector<std::string> unknown;
  for (const std::string& name : tables_in_path(call)) {
    try {
      definitions_of(call).drop(call.project(), engine::kTableKind, overview_of(call).relation(name).name);
      dropped.push_back(name);
    } catch (const UserError& error) {
      if (error.code() != ErrorCode::kNotFound) {
        throw;
      }
      unknown.push_back(name);
    }
  }
  call.reply({{"result.unload.success", dropped}, {"result.unload.fail", unknown}});
}

void count_cardinalities(Call& call) {
  for (const std::string& table : tables_in_path(call)) {
    engine::record_cardinalities(call.engine(), call.project(), table, call.shared_caller(), call.control());
  }
  call.reply(call.body());
}

}  // namespace

void add_table_routes(Routes& routes) {
  const QueryParameter project{"project", "The project"};
  const QueryParameter extended{"ext", "Add the columns' cardinalities, once they have been counted",
                                "boolean"};
  routes.begin_group("Kylin: tables");
  routes.add({.pattern = "/kylin/api/tables_and_columns",
              .permission = signed_in(),
              .summary = "List the tables, views and columns that your SQL can read, as JDBC describes them",
              .parameters = {project},
              .reply = R"([{"table_SCHEM":"DEFAULT","table_NAME":"SALES","table_TYPE":"TABLE",
                            "columns":[{"column_NAME":"ID","data_TYPE":4,"type_NAME":"INTEGER"}]}])",
              .handler = tables_and_columns});
  routes.add({.pattern = "/kylin/api/tables",
              .permission = needs(Role::kQuery, project_in_query()),
              .summary = "List a project's tables",
              .parameters = {project, extended},
              .reply = fmt::format("[{}]", kTable),
              .handler = list_tables});
  routes.add({.pattern = "/kylin/api/tables/{project}/{table}",
              .permission = needs(Role::kQuery, project_in_path()),
              .summary = "Describe a table",
              .parameters = {extended},
              .reply = kTable,
              .handler = show_table});
  routes.add({.method = Method::kPost,
              .pattern = "/kylin/api/tables/refresh",
              .permission = signed_in(),
              .summary = "Read tables' schemas again: by default all, in every project that you manage",
              .parameters = {project, {"tables", "Only these, with commas between"}, kForce},
              .body = R"({"project":"shop","tables":["DEFAULT.SALES"]})",
              .reply = kLoaded,
              .handler = refresh_tables});
  routes.add({.method = Method::kPost,
              .pattern = "/kylin/api/tables/{tables}/{project}",
              .permission = needs(Role::kManagement, project_in_path()),
              .summary = "Read the schemas of the named tables again, or add them from a source",
              .parameters = {kForce},
              .reply = kLoaded,
              .handler = load_tables});
  routes.add({.method = Method::kDelete,
              .pattern = "/kylin/api/tables/{tables}/{project}",
              .permission = needs(Role::kProjectAdmin, project_in_path()),
              .summary = "Drop tables that no model or view uses. Their rows stay where they are",
              .reply = R"({"result.unload.success":["DEFAULT.SALES"],"result.unload.fail":["DEFAULT.GONE"]})",
              .handler = unload_tables});
  routes.add({.method = Method::kPut,
              .pattern = "/kylin/api/tables/{project}/{tables}/cardinality",
              .permission = needs(Role::kManagement, project_in_path()),
              .summary = "Count the distinct values of tables' columns",
              .reply = "{}",
              .handler = count_cardinalities});
}

}  // namespace cubit::server::kylin_api
