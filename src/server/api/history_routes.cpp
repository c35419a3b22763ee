#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/units.hpp"
#include "model/mistake.hpp"
#include "server/api/query_support.hpp"
#include "server/api/route_groups.hpp"
#include "server/results/reports.hpp"

namespace cubit::server {
namespace {

constexpr std::uint64_t kMaxListed = 1000;
constexpr Duration kMaxPoints = 1500;
constexpr Duration kUsualPoints = 120;

Time now_of(Call& call) { return call.engine().core().home().now(); }
Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

void list_history(Call& call) {
  catalog::QuerySearch search{.project = call.project(), .user = call.query("user").value_or("")};
  search.limit = std::min(count_or(call.query_integer("limit"), "limit", search.limit), kMaxListed);
  search.order = static_cast<catalog::QuerySearch::Order>(
      parse_choice({call.query("order").value_or("newest")}, "order", {"newest", "slowest", "most_missed"}));
  if (const auto period = call.query("period")) {
    search.since = now_of(call) - parse_duration(*period);
  }
  Json list = Json::array();
  for (const catalog::QueryRecord& query : queries_of(call).history(search, &call.caller())) {
    list.push_back({{"time", results::iso_time(query.time)},
                    {"user", text_or_null(query.user)},
                    {"sql", query.sql},
                    {"count", query.count},
                    {"elapsed_us", query.microseconds},
                    {"rows", query.rows},
                    {"cells_read", query.cells_read},
                    {"route", text_or_null(query.route)},
                    {"cubes", text_or_null(query.cubes)},
                    {"cuboids", text_or_null(query.cuboids)},
                    {"cached", query.cached},
                    {"reason", text_or_null(query.reason)}});
  }
  call.reply(list);
}

Json json_of(const catalog::QueryTotals& totals) {
  const auto percentile = [&](double fraction) {
    return totals.queries == 0 ? Json() : Json(std::llround(totals.percentile(fraction)));
  };
  return {{"time", results::iso_time(totals.minute)},
          {"queries", totals.queries},
          {"from_cubes", totals.from_cubes},
          {"from_source", totals.from_source},
          {"cached", totals.cached},
          {"failed", totals.failed},
          {"mean_us", totals.queries == 0 ? Json() : Json(totals.microseconds / totals.queries)},
          {"p50_us", percentile(0.5)},
          {"p95_us", percentile(0.95)},
          {"p99_us", percentile(0.99)}};
}

void show_dashboard(Call& call) {
  const Duration period =
      std::clamp(parse_duration(call.query("period").value_or("1h")), kMinute, 3650 * kDay);
  const auto asked_step = call.query("step");
  const Duration least_step =
      std::max(asked_step ? parse_duration(*asked_step) : period / kUsualPoints, period / kMaxPoints);
  const Duration step = (std::clamp(least_step, kMinute, period) + kMinute - 1) / kMinute * kMinute;
  const Duration count = (period + step - 1) / step;
  const Time start = (now_of(call) / step + 1 - count) * step;

  std::vector<catalog::QueryTotals> points(count);
  catalog::QueryTotals whole;
  for (const catalog::QueryTotals& minute :
       queries_of(call).totals(call.project(), {start, start + count * step})) {
    points.at((minute.minute - start) / step).add(minute);
    whole.add(minute);
  }
  Json series = Json::array();
  for (Duration index = 0; index < count; ++index) {
    points[index].minute = start + index * step;
    series.push_back(json_of(points[index]));
  }
  whole.minute = start;
  call.reply({{"step_seconds", step / 1000}, {"total", json_of(whole)}, {"series", std::move(series)}});
}

}  // namespace

void add_history_routes(Routes& routes) {
  const std::string totals =
      R"({"time":"2024-02-01T08:30:00.000Z","queries":120,"from_cubes":110,"from_source":8,"cached":60,)"
      R"("failed":2,"mean_us":950,"p50_us":200,"p95_us":4100,"p99_us":23000})";
  routes.begin_group("History");
  routes.add(
      {.pattern = "/api/projects/{project}/history",
       .permission = needs(engine::Role::kQuery, project_in_path()),
       .summary = "List past queries: the caller's, or for the project's admins everyone's",
       .parameters = {{"order", "newest, slowest or most_missed"},
                      {"period", "How far back, such as 24h"},
                      {"user", "Only this user's"},
                      {"limit", "100 by default, 1,000 at most", "integer"}},
       .reply = R"([{"time":"2024-02-01T08:30:00.000Z","user":"ana","sql":"...","count":1,"elapsed_us":180,)"
                R"("rows":12,"cells_read":12,"route":"cube","cubes":"sales_cube","cuboids":"[city]",)"
                R"("cached":false,"reason":null}])",
       .handler = list_history});
  routes.add({.pattern = "/api/projects/{project}/dashboard",
              .permission = needs(engine::Role::kQuery, project_in_path()),
              .summary = "Get the rate, latency and hit rates of a project's queries over time",
              .parameters = {{"period", "How far back; 1h by default"},
                             {"step", "The time between points, in whole minutes, such as 5m"}},
              .reply = R"({"step_seconds":60,"total":)" + totals + R"(,"series":[)" + totals + "]}",
              .handler = show_dashboard});
}

}  // namespace cubit::server
