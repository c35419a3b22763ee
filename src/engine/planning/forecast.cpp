#include "engine/planning/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "advisor/cost_model.hpp"
#include "base/units.hpp"
#include "engine/home/wording.hpp"
#include "engine/planning/tree.hpp"

namespace cubit::engine {
namespace {

advisor::Survey survey_built(Home& home, const Cube& cube, const CubeRecords& records, Control& control) {
  advisor::Survey survey = advisor::survey_segments(
      cube.bound(), records.segments.size(),
      [&](std::size_t index) { return open_briefly(home, records.segments[index].file); }, control);
  if (survey.populations.empty()) {
    throw nothing_to_plan_from(cube);
  }
  return survey;
}

}  // namespace

UserError nothing_to_plan_from(const Cube& cube) {
  return UserError(ErrorCode::kNotFound,
                   "Cube {0} has no rows built as it is defined now, so there is nothing to plan from. Run "
                   "'cubit build {0}' first; 'cubit stats {0}' estimates what that takes.",
                   cube.name());
}

double first_budget(const Cube& cube, advisor::Estimator& estimator, std::span<const Cuboid> kept) {
  return std::min(advisor::default_budget(estimator, kept),
                  static_cast<double>(cube.definition.autopilot.value_or(INT64_MAX)));
}

SegmentPtr open_briefly(Home& home, const std::string& file) {
  home.map_segment(file);  // Tells a file that was cleaned up from one that is lost.
  return Segment::open(home.files(), home.segment_path(file));
}

advisor::PlanRequest plan_request(const Cube& cube, const CuboidRules& rules, const Usage& usage,
                                  std::span<const Cuboid> current) {
  return {.workload = expected_workload(cube, usage),
          .pinned = rules.pinned,
          .roots = advisor::roots_of(current),
          .reorder_roots = usage.queries > 0,
          .excluded = rules.excluded,
          .current = {current.begin(), current.end()}};
}

std::vector<std::vector<std::string>> Forecast::keys() const {
  std::vector<std::vector<std::string>> names;
  std::ranges::transform(cuboids, std::back_inserter(names), &CuboidStatistics::dimensions);
  return names;
}

Forecaster::Forecaster(Home& home, const Project& project, const Cube& cube, Control& control)
    : cube_(cube),
      records_(read_records(home, cube)),
      estimator_(survey_built(home, cube, records_, control), control),
      usage_(read_usage(home, cube)),
      request_(plan_request(cube, cuboid_rules(project, cube), usage_, cube.bound().cuboids)) {}

std::vector<Cuboid> Forecaster::kept() const {
  std::set<Cuboid> keys(request_.pinned.begin(), request_.pinned.end());
  keys.insert(request_.roots.begin(), request_.roots.end());
  return {keys.begin(), keys.end()};
}

std::uint64_t Forecaster::first_budget() {
  return static_cast<std::uint64_t>(engine::first_budget(cube_, estimator_, kept()));
}

std::uint64_t Forecaster::usual_budget() {
  if (cube_.definition.autopilot) {
    return *cube_.definition.autopilot;
  }
  if (const std::optional<PlannerChoice>& choice = cube_.bound().choice; choice && choice->budget > 0) {
    return choice->budget;
  }
  return std::max(first_budget(), static_cast<std::uint64_t>(estimator_.total_bytes(request_.current)) + 1);
}

std::vector<Cuboid> Forecaster::plan(std::uint64_t budget) {
  request_.budget_bytes = static_cast<double>(budget);
  return advisor::plan_cuboids(estimator_, request_);
}

std::vector<Cuboid> Forecaster::trim(std::uint64_t budget) {
  advisor::PlanRequest request = request_;
  request.budget_bytes = static_cast<double>(budget);
  request.only_drops = true;
  return advisor::plan_cuboids(estimator_, request);
}

DesignFigures Forecaster::figures_of(std::span<const Cuboid> cuboids) {
  DesignFigures figures{
      .cuboids = cuboids.size(),
      .bytes = static_cast<std::uint64_t>(std::llround(estimator_.total_bytes(cuboids))),
      .query_seconds =
          advisor::CostModel(estimator_)
              .mean_seconds(usage_.queries > 0 ? advisor::normalized(usage_.recent) : request_.workload,
                            cuboids)};
  for (const Cuboid& key : cuboids) {
    figures.rows += std::llround(estimator_.size(key).cells);
  }
  return figures;
}

void Forecaster::count_hits(CuboidTree& tree) {
  const advisor::CostModel model(estimator_);
  std::vector<std::pair<advisor::Mask, advisor::CuboidSize>> sizes;
  for (const CuboidStatistics& cuboid : tree) {
    sizes.emplace_back(advisor::mask_of(cuboid.key), estimator_.size(cuboid.key));
  }
  for (const advisor::Demand& demand : advisor::normalized(usage_.counted)) {
    std::pair<double, std::size_t> best{HUGE_VAL, 0};
    for (std::size_t index = 0; index < tree.size(); ++index) {
      if (advisor::covers(sizes[index].first, demand.needed())) {
        best = std::min(best, {model.seconds(demand, tree[index].key, sizes[index].second), index});
      }
    }
    const std::uint64_t queries =
        best.first == HUGE_VAL ? 0 : std::llround(demand.weight * static_cast<double>(usage_.queries));
    tree[best.second].hits += queries;
    tree[best.second].exact_hits += sizes[best.second].first == demand.needed() ? queries : 0;
  }
}

void Forecaster::add_warnings(Forecast& forecast) {
  if (const auto least = static_cast<std::uint64_t>(estimator_.total_bytes(kept()));
      least > forecast.budget) {
    forecast.warnings.push_back(
        {"budget",
         fmt::format("The budget of {} cannot be met: the dictionaries, the pinned cuboids and those that no "
                     "other covers take {}. Raise it, or remove dimensions, measures or pinned cuboids.",
                     format_size(forecast.budget), format_size(least))});
  }
  for (const advisor::Demand& demand : advisor::normalized(usage_.counted)) {
    if (!estimator_.parent_cells(demand.needed())) {
      forecast.warnings.push_back(
          {"missed",
           fmt::format("Queries need [{}], which no built cuboid covers, so only the source can give it. Add "
                       "it to the cube's cuboids, then run 'cubit build {}'.",
                       join(dimension_names(cube_.bound(), advisor::dimensions_of(demand.needed())), ", "),
                       cube_.name())});
      break;
    }
  }
}

Forecast Forecaster::describe(std::span<const Cuboid> cuboids, std::uint64_t budget) {
  const BoundCube& bound = cube_.bound();
  Forecast forecast{.cube = cube_.name(),
                    .dimensions = dimension_names(bound),
                    .budget = budget,
                    .queries = usage_.queries,
                    .before = figures_of(bound.cuboids),
                    .after = figures_of(cuboids)};
  std::vector<CuboidStatistics> described;
  for (const Cuboid& key : cuboids) {
    described.push_back(estimate_cuboid(bound, key, estimator_));
  }
  forecast.cuboids = make_tree(std::move(described), request_.pinned);
  count_hits(forecast.cuboids);
  std::set<Cuboid> before(bound.cuboids.begin(), bound.cuboids.end());
  for (std::size_t index = 0; index < forecast.cuboids.size(); ++index) {
    if (before.erase(forecast.cuboids[index].key) == 0) {
      forecast.added.push_back(index);
    }
  }
  for (const Cuboid& key : before) {
    forecast.dropped.push_back(estimate_cuboid(bound, key, estimator_));
    forecast.dropped.back().hits = usage_.hits[key].all;
  }
  forecast.build_seconds = forecast.changes_anything() ? estimator_.build_seconds(cuboids) : 0;
  add_warnings(forecast);
  return forecast;
}

}  // namespace cubit::engine
