#include "server/results/reports.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/counted.hpp"
#include "base/text.hpp"

namespace cubit::results {
namespace {

/// An object copies all its values as it grows, and so do lists of initializers. A fast query would feel
/// that.
Json roomy_object() {
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(8);
  return object;
}

}  // namespace

std::string iso_time(Time time) {
  constexpr std::string_view kWhole = "0000-00-00T00:00:00.000Z";
  std::string text = format_time(time);
  std::ranges::replace(text, ' ', 'T');
  // A segment of 9999-12-31 ends in a year of five digits, which ISO writes with a sign and six.
  const std::size_t more_digits = text.find('-') == 5 ? 1 : 0;
  text.append(kWhole.substr(std::min(text.size() - more_digits, kWhole.size() - 1)));
  return more_digits == 0 ? text : "+0" + text;
}

Json json_of(const engine::QueryReport& report) {
  Json json = roomy_object();
  json["route"] = name_of(report.route);
  json["as_of"] = iso_time(report.as_of);
  json["warnings"] = report.warnings;
  return json;
}

Json json_of(const std::vector<engine::AggregationPlan>& aggregations) {
  Json json = Json::array();
  for (const engine::AggregationPlan& plan : aggregations) {
    Json cuboids = Json::array();
    for (const engine::CuboidRead& read : plan.cuboids) {
      Json& cuboid = cuboids.emplace_back(roomy_object());
      cuboid["dimensions"] = read.dimensions;
      cuboid["segments"] = read.segments;
      cuboid["cells"] = read.cells;
      cuboid["cells_read"] = read.cells_read;
    }
    Json obstacles = Json::array();
    for (const engine::Obstacle& obstacle : plan.obstacles) {
      obstacles.push_back(
          {{"cube", obstacle.cube}, {"reason", obstacle.reason}, {"remedy", obstacle.remedy}});
    }
    Json& entry = json.emplace_back(roomy_object());
    entry["cube"] = plan.cube.empty() ? Json() : Json(plan.cube);
    entry["cuboids"] = std::move(cuboids);
    entry["segments_skipped"] = plan.segments_skipped;
    entry["obstacles"] = std::move(obstacles);
  }
  return json;
}

Json json_of(const engine::Explanation& explanation) {
  Json json = json_of(explanation.report);
  json["aggregations"] = json_of(explanation.report.aggregations);
  json["tables_read"] = explanation.tables_read;
  return json;
}

std::vector<std::string> lines_of(const engine::Explanation& explanation) {
  std::vector<std::string> lines = {fmt::format("Route: {}", name_of(explanation.report.route))};
  std::size_t count = 0;
  for (const engine::AggregationPlan& plan : explanation.report.aggregations) {
    const std::string partly = plan.obstacles.empty() ? "" : ", and the source for the rest";
    lines.push_back(fmt::format("Aggregation {}: from {}", ++count,
                                plan.cube.empty() ? "the raw rows" : "cube " + plan.cube + partly));
    for (const engine::CuboidRead& read : plan.cuboids) {
      lines.push_back(fmt::format("  Cuboid ({}): {} of {} read, in {}", join(read.dimensions, ", "),
                                  with_commas(read.cells_read), counted(read.cells, "cell"),
                                  counted(read.segments, "segment")));
    }
    if (plan.segments_skipped > 0) {
      lines.push_back(fmt::format("  {} skipped by the filters", counted(plan.segments_skipped, "segment")));
    }
    for (const engine::Obstacle& obstacle : plan.obstacles) {
      lines.push_back("  " + describe(obstacle));
    }
  }
  if (!explanation.tables_read.empty()) {
    lines.push_back("Raw rows read: " + join(explanation.tables_read, ", "));
    if (explanation.report.aggregations.empty()) {
      lines.emplace_back("  The query does not aggregate them, so no cube can answer it.");
    }
  }
  return lines;
}

std::string as_more_members(const Json& object) {
  std::string text = server::to_text(object);
  text.front() = ',';
  text.pop_back();
  return text;
}

}  // namespace cubit::results
