#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/parse.hpp"
#include "base/units.hpp"
#include "server/api/kylin_parameters.hpp"
#include "server/api/query_support.hpp"
#include "server/api/query_text.hpp"
#include "server/api/route_groups.hpp"
#include "server/results/reports.hpp"

namespace cubit::server {
namespace {

using engine::Role;

sql::Parameter parameter_of(const Json& value, std::size_t position) {
  if (value.is_structured()) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "Parameter {} must be a string, a number, a boolean or null.", position);
  }
  if (value.is_null() || value.is_string()) {
    return value.is_null() ? sql::Parameter{} : sql::Parameter{value.get<std::string>()};
  }
  const bool is_bigint =
      value.is_number_integer() && (!value.is_number_unsigned() || value.get<std::uint64_t>() <= INT64_MAX);
  const TypeId number = is_bigint ? TypeId::kBigInt : TypeId::kDecimal;
  return typed_parameter(value.is_boolean() ? TypeId::kBoolean : number, value.dump(), position);
}

engine::QueryOptions options_of(Call& call) {
  constexpr std::uint64_t kLongestTimeout = 365 * kDay;
  const Json& body = call.body();
  engine::QueryOptions options = query_options_of(call);
  options.use_cubes = boolean_field(body, "use_cubes").value_or(true);
  options.pushdown = boolean_field(body, "pushdown").value_or(true);
  options.use_cache = boolean_field(body, "use_cache").value_or(true);
  options.timeout = std::chrono::milliseconds(
      std::min(count_or(integer_field(body, "timeout_ms"), "timeout_ms", 0), kLongestTimeout));
  if (const auto values = body.find("parameters"); values != body.end() && !values->is_null()) {
    if (!values->is_array()) {
      throw UserError(ErrorCode::kInvalidArgument, "'parameters' must be an array.");
    }
    for (const Json& value : *values) {
      options.parameters.push_back(parameter_of(value, options.parameters.size() + 1));
    }
  }
  return options;
}

void run_query(Call& call) {
  const std::uint64_t max_rows = count_or(integer_field(call.body(), "max_rows"), "max_rows", 0);
  // One more row tells whether any were left out.
  const std::uint64_t limit = max_rows == 0 ? 0 : std::min<std::uint64_t>(max_rows + 1, INT64_MAX / 2);
  const std::string sql = with_paging(required_text_field(call.body(), "sql"), {.limit = limit});
  const std::string format = text_field(call.body(), "format").value_or("json");
  if (format == "csv") {
    reply_csv(call, sql, options_of(call), max_rows);
    return;
  }
  if (format != "json") {
    throw UserError(ErrorCode::kInvalidArgument, "'format' must be json or csv.");
  }
  ResponseOutput output(call.response(), http::kJsonType);
  results::JsonWriter writer(output);
  writer.keep_at_most(max_rows);
  const engine::QueryReport report = call.engine().query({sql}, options_of(call), writer, call.control());
  Json more = results::json_of(report);
  more["truncated"] = writer.truncated();
  more["cached"] = report.cached;
  more["elapsed_us"] = report.microseconds;
  more["aggregations"] = results::json_of(report.aggregations);
  writer.finish(results::as_more_members(more));
}

void explain(Call& call) {
  const Text sql{required_text_field(call.body(), "sql")};
  call.reply(results::json_of(call.engine().explain(sql, options_of(call), call.control())));
}

std::vector<engine::RunningQuery> running_for(Call& call) {
  std::vector<engine::RunningQuery> running = queries_of(call).running();
  std::erase_if(running, [&](const engine::RunningQuery& query) {
    return query.user != call.caller().name() && !call.caller().may(Role::kProjectAdmin, query.project);
  });
  return running;
}

void list_running(Call& call) {
  Json list = Json::array();
  for (const engine::RunningQuery& query : running_for(call)) {
    list.push_back({{"id", query.id},
                    {"project", query.project},
                    {"user", query.user},
                    {"sql", query.sql},
                    {"began", results::iso_time(query.began)}});
  }
  call.reply(list);
}

void stop_query(Call& call) {
  const auto id = static_cast<std::uint64_t>(integer_in(call.path("id"), "id"));
  if (std::ranges::count(running_for(call), id, &engine::RunningQuery::id) == 0 ||
      !queries_of(call).stop(id)) {
    throw UserError(ErrorCode::kNotFound, "No query of yours with the id {} is running.", id);
  }
}

void reply_policy(Call& call) {
  const engine::MissPolicy policy = queries_of(call).miss_policy(call.project());
  call.reply({{"allowed", policy.allowed}, {"max_bytes", policy.max_bytes}});
}

void set_policy(Call& call) {
  allow_only_fields(call.body(), {"allowed", "max_bytes"});
  const std::optional<bool> allowed = boolean_field(call.body(), "allowed");
  const std::optional<std::string> bytes = text_field(call.body(), "max_bytes");
  if (!allowed && !bytes) {
    throw UserError(ErrorCode::kInvalidArgument, "Give 'allowed', 'max_bytes' or both.");
  }
  queries_of(call).set_miss_policy(call.project(), {allowed.value_or(true), bytes ? parse_size(*bytes) : 0});
  reply_policy(call);
}

void add_miss_policy_routes(Routes& routes) {
  constexpr const char* kPolicy = R"({"allowed":true,"max_bytes":1073741824})";
  routes.add({.pattern = "/api/projects/{project}/miss_policy",
              .permission = needs(Role::kQuery, project_in_path()),
              .summary = "Get what queries may do when no cube has their fact rows",
              .reply = kPolicy,
              .handler = reply_policy});
  routes.add(
      {.method = Method::kPut,
       .pattern = "/api/projects/{project}/miss_policy",
       .permission = needs(Role::kProjectAdmin, project_in_path()),
       .summary = "Allow or refuse queries that miss the cubes, or cap the bytes that they read (0: no cap)",
       .body = kPolicy,
       .reply = kPolicy,
       .handler = set_policy});
}

}  // namespace

void reply_csv(Call& call, const std::string& sql, const engine::QueryOptions& options,
               std::uint64_t max_rows) {
  ResponseOutput output(call.response(), "text/csv;charset=UTF-8");
  output.text() = kByteOrderMark;
  call.response().add_header("Content-Disposition", "attachment; filename=\"result.csv\"");
  results::CsvWriter writer(output);
  writer.keep_at_most(max_rows);
  call.engine().query({sql}, options, writer, call.control());
}

void add_query_routes(Routes& routes) {
  const std::string report =
      R"("route":"cube","as_of":"2024-02-01T08:30:00.000Z","warnings":[],"aggregations":[{"cube":"sales_cube",)"
      R"("segments_skipped":0,"obstacles":[],)"
      R"("cuboids":[{"dimensions":["city"],"segments":1,"cells":12,"cells_read":12}]}])";
  const std::string statement =
      R"("sql":"SELECT count(*) FROM sales WHERE amount > ?","project":"shop","parameters":[100],"use_cubes":true)";
  routes.begin_group("Queries");
  routes.add(
      {.method = Method::kPost,
       .pattern = "/api/query",
       .permission = needs(Role::kQuery, project_in_body()),
       .summary = "Run a query, and get its rows as JSON or CSV",
       .body = '{' + statement +
               R"(,"pushdown":true,"use_cache":true,"max_rows":1000,"timeout_ms":30000,"format":"json"})",
       .reply = R"({"columns":[{"name":"sales","type":"BIGINT"}],"rows":[[42]],)" + report +
                R"(,"truncated":false,"cached":false,"elapsed_us":180})",
       .handler = run_query});
  routes.add({.method = Method::kPost,
              .pattern = "/api/explain",
              .permission = needs(Role::kQuery, project_in_body()),
              .summary = "Tell which cube and cuboids answer a query, or why none do and what would help",
              .body = '{' + statement + '}',
              .reply = '{' + report + R"(,"tables_read":[]})",
              .handler = explain});
  routes.add(
      {.pattern = "/api/running_queries",
       .permission = signed_in(),
       .summary = "List the running queries: the caller's, and those of the projects that they administer",
       .reply = R"([{"id":7,"project":"shop","user":"ana","sql":"...","began":"2024-02-01T08:30:00.000Z"}])",
       .handler = list_running});
  routes.add({.method = Method::kDelete,
              .pattern = "/api/running_queries/{id}",
              .permission = signed_in(),
              .summary = "Stop one of those queries",
              .handler = stop_query});
  add_miss_policy_routes(routes);
}

}  // namespace cubit::server
