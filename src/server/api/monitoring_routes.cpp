#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/version.hpp"
#include "engine/core.hpp"
#include "engine/engine.hpp"
#include "server/api/openapi.hpp"
#include "server/api/route_groups.hpp"
#include "server/log.hpp"
#include "server/metrics.hpp"

namespace cubit::server {
namespace {

void check_readiness(Call& call) {
  try {
    call.engine().core().home().catalog().read([](catalog::Reader& reader) { return reader.projects(); });
  } catch (const std::exception& error) {
    // Anyone may ask, so the cause goes only to the log.
    log(LogLevel::kWarning, "Not ready: {}", error.what());
    throw UserError(ErrorCode::kUnavailable, "The metastore cannot be read. See the server's log.");
  }
  call.reply({{"status", "ready"}});
}

std::string full_name(const Series& series) {
  return series.labels.empty() ? series.name : series.name + '{' + series.labels + '}';
}

void write_histogram(std::string& text, const Series& series) {
  const std::vector<std::uint64_t> counts = series.histogram->cumulative();
  for (std::size_t bucket = 0; bucket < Histogram::kBounds.size(); ++bucket) {
    text += fmt::format("{}_bucket{{le=\"{}\"}} {}\n", series.name, Histogram::kBounds.at(bucket),
                        counts[bucket]);
  }
  text += fmt::format("{0}_bucket{{le=\"+Inf\"}} {1}\n{0}_sum {2}\n{0}_count {1}\n", series.name,
                      counts.back(), series.histogram->seconds());
}

void show_for_prometheus(Call& call) {
  constexpr std::array kKinds{"counter", "gauge", "histogram"};
  std::vector<Series> all = call.services().metrics.all();
  std::ranges::stable_sort(all, {}, &Series::name);
  std::string text;
  std::string_view described;
  for (const Series& series : all) {
    if (std::exchange(described, series.name) != series.name) {
      text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", series.name, series.help,
                          kKinds.at(static_cast<std::size_t>(series.kind)));
    }
    if (series.histogram != nullptr) {
      write_histogram(text, series);
    } else {
      text += fmt::format("{} {}\n", full_name(series), series.value());
    }
  }
  call.reply_text(std::move(text), "text/plain; version=0.0.4; charset=utf-8");
}

/// Each percentile is the bound of its bucket.
Json timer_of(const Histogram& histogram) {
  const std::vector<std::uint64_t> counts = histogram.cumulative();
  const auto count = static_cast<double>(counts.back());
  const auto percentile = [&](double fraction) {
    const auto bucket = std::lower_bound(counts.begin(), counts.end() - 2, fraction * count) - counts.begin();
    return count == 0 ? 0 : Histogram::kBounds.at(bucket);
  };
  return {{"count", counts.back()},  {"mean", count == 0 ? 0 : histogram.seconds() / count},
          {"p50", percentile(0.5)},  {"p95", percentile(0.95)},
          {"p99", percentile(0.99)}, {"duration_units", "seconds"}};
}

Json dropwizard_dump(const Metrics& metrics) {
  Json dump = Json::parse(R"({"gauges":{},"counters":{},"histograms":{},"meters":{},"timers":{}})");
  for (const Series& series : metrics.all()) {
    if (series.kind == Series::Kind::kHistogram) {
      dump["timers"][series.name] = timer_of(*series.histogram);
    } else if (series.kind == Series::Kind::kCounter) {
      dump["counters"][full_name(series)]["count"] = static_cast<std::uint64_t>(series.value());
    } else {
      dump["gauges"][full_name(series)]["value"] = series.value();
    }
  }
  return dump;
}

void show_one_kind(Call& call) {
  const Json dump = dropwizard_dump(call.services().metrics);
  if (!dump.contains(call.path("type"))) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "The type is gauges, counters, histograms, meters or timers.");
  }
  call.reply(dump.at(call.path("type")));
}

void show_description(Call& call) {
  static const std::string kDescription = to_text(describe_api(all_routes()));
  call.reply_text(kDescription, http::kJsonType);
}

}  // namespace

void add_monitoring_routes(Routes& routes) {
  routes.begin_group("Monitoring");
  routes.add({.pattern = "/api/health",
              .permission = anyone(),
              .summary = "Check that the server answers",
              .reply = R"({"status":"up","version":"0.1.0"})",
              .handler = [](Call& call) { call.reply({{"status", "up"}, {"version", version()}}); }});
  routes.add({.pattern = "/api/health/ready",
              .permission = anyone(),
              .summary = "Check that the server can read its metastore; 503 if not",
              .reply = R"({"status":"ready"})",
              .handler = check_readiness});
  routes.add({.pattern = "/metrics",
              .permission = signed_in(),
              .summary = "Get the metrics, for Prometheus",
              .reply = "text/plain",
              .handler = show_for_prometheus});
  routes.add({.pattern = "/api/openapi.json",
              .permission = anyone(),
              .summary = "Get this description",
              .reply = R"({"openapi":"3.0.3"})",
              .handler = show_description});
  routes.add({.pattern = "/kylin/api/jmetrics",
              .permission = system_admin(),
              .summary = "Get the metrics, in Dropwizard's form",
              .reply = R"({"gauges":{},"counters":{},"histograms":{},"meters":{},"timers":{}})",
              .handler = [](Call& call) { call.reply(dropwizard_dump(call.services().metrics)); }});
  routes.add({.pattern = "/kylin/api/jmetrics/{type}",
              .permission = system_admin(),
              .summary = "Get the gauges, counters, histograms, meters or timers",
              .reply = "{}",
              .handler = show_one_kind});
}

}  // namespace cubit::server
