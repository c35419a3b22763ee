#include "server/results/planning.hpp"

#include <nlohmann/json.hpp>

#include "advisor/advice.hpp"
#include "server/api/json_values.hpp"
#include "server/results/reports.hpp"

namespace cubit::results {
namespace {

using server::array_of;
using server::or_null;

Json cuboid_json(const engine::CuboidStatistics& cuboid) {
  return {{"dimensions", cuboid.dimensions}, {"parent", or_null(cuboid.parent)},
          {"depth", cuboid.depth},           {"rows", cuboid.rows},
          {"bytes", cuboid.bytes},           {"shrink", or_null(cuboid.shrink)},
          {"basis", cuboid.basis},           {"built", cuboid.built},
          {"pinned", cuboid.pinned},         {"hits", cuboid.hits},
          {"exact_hits", cuboid.exact_hits}};
}

Json finding_json(const engine::Finding& finding) {
  return {{"code", finding.code}, {"message", finding.message}};
}

Json figures_json(const engine::DesignFigures& figures) {
  return {{"cuboids", figures.cuboids},
          {"rows", figures.rows},
          {"bytes", figures.bytes},
          {"query_seconds", figures.query_seconds}};
}

}  // namespace

Json json_of(const engine::CubeStatistics& statistics) {
  const std::optional<engine::EstimateDetails>& estimate = statistics.estimate;
  const auto measure_json = [](const engine::MeasureStatistics& measure) {
    return Json{{"name", measure.name}, {"bytes", measure.bytes}};
  };
  const auto dictionary_json = [](const engine::DictionaryStatistics& dictionary) {
    return Json{{"name", dictionary.name}, {"values", dictionary.values}, {"bytes", dictionary.bytes}};
  };
  return {{"cube", statistics.cube},
          {"dimensions", statistics.dimensions},
          {"chosen_by", statistics.chosen_by},
          {"estimate", estimate ? Json{{"sampled_rows", estimate->sampled_rows},
                                       {"build_seconds", estimate->build_seconds},
                                       {"precision", estimate->precision}}
                                : Json()},
          {"segments", statistics.segments},
          {"source_rows", statistics.source_rows},
          {"source_bytes", statistics.source_bytes},
          {"bytes", statistics.bytes},
          {"key_bytes", statistics.key_bytes},
          {"expansion_rate", statistics.expansion_rate()},
          {"queries", statistics.queries},
          {"missed", statistics.missed},
          {"cuboid_count", statistics.cuboids.size()},
          {"cuboids", array_of(statistics.cuboids, cuboid_json)},
          {"measures", array_of(statistics.measures, measure_json)},
          {"dictionaries", array_of(statistics.dictionaries, dictionary_json)},
          {"warnings", array_of(statistics.warnings, finding_json)}};
}

Json json_of(const engine::Forecast& forecast) {
  return {{"cube", forecast.cube},
          {"budget", forecast.budget},
          {"queries", forecast.queries},
          {"before", figures_json(forecast.before)},
          {"after", figures_json(forecast.after)},
          {"build_seconds", forecast.build_seconds},
          {"cuboids", array_of(forecast.cuboids, cuboid_json)},
          {"added",
           array_of(forecast.added, [&](std::size_t index) { return cuboid_json(forecast.cuboids[index]); })},
          {"dropped", array_of(forecast.dropped, cuboid_json)},
          {"warnings", array_of(forecast.warnings, finding_json)}};
}

Json json_of(const std::vector<engine::AutopilotDecision>& decisions) {
  return array_of(decisions, [](const engine::AutopilotDecision& decision) {
    return Json{{"time", iso_time(decision.time)},
                {"action", decision.action},
                {"reason", decision.reason},
                {"job", decision.job == 0 ? Json() : Json(decision.job)},
                {"budget", decision.budget},
                {"queries", decision.queries},
                {"before", figures_json(decision.before)},
                {"after", figures_json(decision.after)}};
  });
}

Json json_of(const advisor::Advice& advice) {
  Json queries = Json::array();
  for (const advisor::Verdict& verdict : advice.verdicts) {
    queries.push_back({{"sql", verdict.query.sql},
                       {"origin", verdict.query.origin},
                       {"runs", verdict.query.runs},
                       {"served", verdict.reason.empty()},
                       {"cubes", verdict.cubes},
                       {"reason", verdict.reason}});
  }
  const bool by_queries = !advice.verdicts.empty();
  return {{"yaml", advice.yaml},
          {"cubes", advice.cubes},
          {"coverage", by_queries ? Json(advice.coverage) : Json()},
          {"bytes", by_queries ? Json(advice.bytes) : Json()},
          {"queries", std::move(queries)}};
}

}  // namespace cubit::results
