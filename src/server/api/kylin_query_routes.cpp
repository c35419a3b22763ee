#include <fmt/compile.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "model/text/value.hpp"
#include "server/api/errors.hpp"
#include "server/api/kylin_parameters.hpp"
#include "server/api/query_support.hpp"
#include "server/api/query_text.hpp"
#include "server/api/route_groups.hpp"
#include "server/results/kylin_writer.hpp"

namespace cubit::server {
namespace {

using engine::Role;

/// A query, as Kylin's clients send it.
struct KylinQuery {
  std::string sent;
  Text sql;
  engine::QueryOptions options;
  std::uint64_t max_rows = 0;
};

/// Tableau finds out what a database can do by trying it. Its other probes are ordinary queries.
bool is_tableaus_temporary_table(std::string_view sql) {
  return (sql.starts_with("CREATE LOCAL TEMPORARY TABLE") || sql.starts_with("DROP TABLE")) &&
         sql.find("\"XTableau_B_Connect\"") != std::string_view::npos;
}

KylinQuery read_query(Call& call) {
  const Json& body = call.body();
  KylinQuery query{.sent = required_text_field(body, "sql"), .options = query_options_of(call)};
  if (const auto toggles = body.find("backdoorToggles"); toggles != body.end()) {
    constexpr std::string_view kMaxRows = "ATTR_STATEMENT_MAX_ROWS";
    query.max_rows = count_or(integer_field(*toggles, kMaxRows), kMaxRows, 0);
    query.options.use_cache = !boolean_field(*toggles, "DEBUG_TOGGLE_DISABLE_QUERY_CACHE").value_or(false);
  }
  if (const auto params = body.find("params"); params != body.end() && !params->empty()) {
    // The JDBC driver wants a value for each question mark, also for one in a string.
    query.options.parameters = kylin_parameters(*params);
    query.options.parameters.resize(
        std::min(query.options.parameters.size(), count_parameter_marks(query.sent)));
  }
  const auto at_least_zero = [&](std::string_view name) {
    return static_cast<std::uint64_t>(std::max<std::int64_t>(0, integer_field(body, name).value_or(0)));
  };
  const Paging paging{at_least_zero("limit"), at_least_zero("offset")};
  query.sql.text =
      with_paging(same_name(trimmed(query.sent), "SELECT 1") ? R"(SELECT 1 AS "COL")"
                                                             : without_default_catalog(query.sent),
                  {paging.limit == 0 ? query.max_rows : paging.limit, paging.offset});
  return query;
}

/// What follows the rows and the columns.
std::string members_for(const engine::QueryReport& report, std::string_view failure = {}) {
  std::vector<std::string> cubes;
  for (const engine::AggregationPlan& plan : report.aggregations) {
    if (!plan.cube.empty() && std::ranges::count(cubes, "CUBE[name=" + plan.cube + ']') == 0) {
      cubes.push_back("CUBE[name=" + plan.cube + ']');
    }
  }
  std::string members = R"(,"cube":)";
  results::append_json_string(members, join(cubes, ","));
  return members +
         fmt::format(
             FMT_COMPILE(R"(,"affectedRowCount":0,"isException":{},"exceptionMessage":{},"duration":{},)"
                         R"("totalScanCount":{},"totalScanBytes":0,"hitExceptionCache":false,)"
                         R"("storageCacheUsed":{},"partial":false,"pushDown":{},"traceUrl":null)"),
             !failure.empty(), failure.empty() ? "null" : to_text(Json(failure)), report.microseconds / 1000,
             report.cells_read(), report.cached,
             report.route == engine::Route::kSource || report.route == engine::Route::kMixed);
}

/// Runs `action`, whose failures take the form that Kylin's clients expect of a query's.
template <class Action>
void with_kylins_errors(Call& call, std::string_view sql, Action&& action) {
  constexpr std::size_t kMaxQuotedBytes = 10'000;
  try {
    action();
  } catch (const UserError& error) {
    throw StatusError(
        failure_of(error, call.request(), KylinRefusals::kAlways500).status,
        {error.code(), "{}\nwhile executing SQL: \"{}\"", error.what(), sql.substr(0, kMaxQuotedBytes)});
  }
}

void answer(Call& call, bool only_describe) {
  const KylinQuery query = read_query(call);
  ResponseOutput output(call.response(), http::kJsonType);
  if (is_tableaus_temporary_table(trimmed(query.sent))) {
    output.text() = R"({"results":null,"columnMetas":null)" + members_for({}) + '}';
    return;
  }
  const std::string_view client = call.request().header("User-Agent");
  results::KylinWriter writer(output,
                              /*for_driver=*/client == "KylinJDBCDriver" || client == "KylinODBCDriver");
  writer.keep_at_most(query.max_rows);
  engine::QueryReport report;
  try {
    with_kylins_errors(call, query.sent, [&] {
      if (only_describe) {
        writer.begin(call.engine().describe(query.sql, query.options).columns);
      } else {
        report = call.engine().query(query.sql, query.options, writer, call.control());
      }
    });
    writer.finish(members_for(report));
  } catch (const UserError& error) {
    if (!call.response().started()) {
      throw;
    }
    writer.finish(members_for(report, error.what()));
  }
}

void download_csv(Call& call) {
  const std::optional<std::string> sql = call.query("sql");
  if (!sql) {
    throw UserError(ErrorCode::kInvalidArgument, "The request has no 'sql'. Give one.");
  }
  const Paging paging{count_or(call.query_integer("limit"), "limit", 0),
                      count_or(call.query_integer("offset"), "offset", 0)};
  with_kylins_errors(call, *sql, [&] {
    reply_csv(call, with_paging(without_default_catalog(*sql), paging), query_options_of(call), 0);
  });
}

void list_running_for_kylin(Call& call) {
  const auto seconds = call.query_integer("runTimeMoreThan").value_or(0);
  const Time now = call.engine().core().home().now();
  Json list = Json::array();
  for (const engine::RunningQuery& query : queries_of(call).running()) {
    if ((now - query.began) / 1000 >= seconds) {
      list.push_back({{"queryId", std::to_string(query.id)},
                      {"username", query.user},
                      {"project", query.project},
                      {"sql", query.sql},
                      {"queryStartMillis", query.began},
                      {"accumulatedMillis", now - query.began},
                      {"stopped", false}});
    }
  }
  call.reply(list);
}

void stop_for_kylin(Call& call) {
  queries_of(call).stop(static_cast<std::uint64_t>(integer_in(call.path("id"), "queryId")));
}

/// Kylin has no default project.
std::string project_of_query(Call& call) { return required_text_field(call.body(), "project"); }

}  // namespace

void add_kylin_query_routes(Routes& routes) {
  constexpr const char* kQuery =
      R"({"sql":"SELECT count(*) FROM sales WHERE dt >= ?","project":"shop","limit":50000,"offset":0,)"
      R"("params":[{"className":"java.sql.Date","value":"2024-01-01"}],)"
      R"("backdoorToggles":{"ATTR_STATEMENT_MAX_ROWS":"0"}})";
  constexpr const char* kResult =
      R"({"results":[["42"]],"columnMetas":[{"label":"N","name":"N","columnType":-5,"columnTypeName":"BIGINT",)"
      R"("precision":19,"scale":0,"displaySize":19,"isNullable":1}],"cube":"CUBE[name=sales_cube]",)"
      R"("affectedRowCount":0,"isException":false,"exceptionMessage":null,"duration":1,"totalScanCount":31,)"
      R"("storageCacheUsed":false,"partial":false,"pushDown":false})";
  routes.begin_group("Queries");
  routes.add({.method = Method::kPost,
              .pattern = "/kylin/api/query",
              .permission = needs(Role::kQuery, project_of_query),
              .summary = "Run a query",
              .body = kQuery,
              .reply = kResult,
              .handler = [](Call& call) { answer(call, /*only_describe=*/false); }});
  routes.add({.method = Method::kPost,
              .pattern = "/kylin/api/query/prestate",
              .permission = needs(Role::kQuery, project_of_query),
              .summary = "Get a query's columns without running it",
              .body = kQuery,
              .reply = kResult,
              .handler = [](Call& call) { answer(call, /*only_describe=*/true); }});
  routes.add({.pattern = "/kylin/api/query/format/csv",
              .permission = needs(Role::kQuery, project_in_query()),
              .summary = "Download a query's rows",
              .parameters = {{"sql", "The query"},
                             {"project", "The project"},
                             {"limit", "Unless the query has a LIMIT", "integer"},
                             {"offset", "Unless the query has an OFFSET", "integer"}},
              .reply = "text/csv",
              .handler = download_csv});
  routes.add({.pattern = "/kylin/api/query/runningQueries",
              .permission = system_admin(),
              .summary = "List the running queries",
              .parameters = {{"runTimeMoreThan", "Only those that have run for so many seconds", "integer"}},
              .reply = R"([{"queryId":"7","username":"ana","project":"shop","sql":"...",)"
                       R"("queryStartMillis":1706750000000,"accumulatedMillis":1200,"stopped":false}])",
              .handler = list_running_for_kylin});
  routes.add({.method = Method::kPut,
              .pattern = "/kylin/api/query/{id}/stop",
              .permission = system_admin(),
              .summary = "Stop a query, if it still runs",
              .handler = stop_for_kylin});
}

}  // namespace cubit::server
