#include "engine/planning/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/hash.hpp"
#include "engine/home/wording.hpp"
#include "engine/jobs/planner.hpp"
#include "engine/jobs/staging.hpp"
#include "engine/planning/expansion.hpp"
#include "engine/planning/forecast.hpp"
#include "engine/planning/optimize.hpp"
#include "engine/planning/tree.hpp"
#include "measure/recipes.hpp"

namespace cubit::engine {
namespace {

std::uint64_t whole(double number) { return std::llround(std::max(number, 0.0)); }

std::vector<MeasureStatistics> bytes_by_measure(const BoundCube& cube, const advisor::Tally& tally) {
  auto unclaimed = tally.state_bytes;
  const auto claim = [&](const StateSpec& wanted) {
    const auto found =
        std::ranges::find_if(unclaimed, [&](const auto& state) { return state.first == wanted; });
    return found == unclaimed.end() ? 0 : std::exchange(found->second, 0);
  };
  std::vector<MeasureStatistics> measures = {{"COUNT(*)", claim({})}};
  for (const Measure& measure : cube.measures) {
    if (const std::vector<StateSpec> states = storage_of(measure).states; !states.empty()) {
      measures.push_back({measure.name});
      std::ranges::for_each(states, [&](const StateSpec& state) { measures.back().bytes += claim(state); });
    }
  }
  return measures;
}

/// Those of the dimensions, and then what the segments keep of the lookups, as one.
std::vector<DictionaryStatistics> bytes_by_dictionary(const BoundCube& cube, advisor::Tally tally) {
  std::vector<DictionaryStatistics> dictionaries;
  for (const Dimension& dimension : cube.dimensions) {
    const advisor::DictionarySize size = std::exchange(tally.dictionaries[dimension.expr.meaning], {});
    dictionaries.push_back({dimension.name, size.most_values, size.bytes});
  }
  if (cube.model.nodes.size() > 1) {
    DictionaryStatistics& seen = dictionaries.emplace_back("(lookup rows seen)", 0, tally.lookup_bytes);
    for (const auto& [meaning, size] : tally.dictionaries) {
      seen = {seen.name, std::max(seen.values, size.most_values), seen.bytes + size.bytes};
    }
  }
  return dictionaries;
}

void add_global_dictionaries(Home& home, const BoundCube& cube, const CubeRecords& records,
                             CubeStatistics& statistics) {
  catalog::DictionaryFiles unlisted = records.dictionaries;
  for (const Measure& measure : cube.measures) {
    for (const StateSpec& state : storage_of(measure).states) {
      if (auto listed = state.kind == StateKind::kIds ? unlisted.extract(digest(state.input))
                                                      : catalog::DictionaryFiles::node_type()) {
        DictionaryStatistics& dictionary = statistics.dictionaries.emplace_back(measure.name + " (global)");
        for (const std::string& file : listed.mapped()) {
          const SegmentPtr chunk = home.open_segment(file);
          dictionary.values += chunk->dimensions().front().size();
          dictionary.bytes += chunk->bytes();
        }
      }
    }
  }
}

/// A query that groups by a derived column reads a cuboid with its hosts, and adds up what a cuboid of the
/// column itself would have had ready.
void warn_of_derived(const BoundCube& cube, const DerivedTable& table, const Segment& copy,
                     CubeStatistics& statistics) {
  constexpr std::uint64_t kHeavyRows = 100'000;
  constexpr std::uint64_t kHeavyRollUp = 10;
  const advisor::Mask hosts = advisor::mask_of(table.hosts);
  std::uint64_t least = UINT64_MAX;
  for (const CuboidStatistics& cuboid : statistics.cuboids) {
    least = advisor::covers(advisor::mask_of(cuboid.key), hosts) ? std::min(least, cuboid.rows) : least;
  }
  std::uint64_t keys = 1;
  for (const std::uint16_t host : table.hosts) {
    keys = std::min(keys * statistics.dictionaries[host].values, copy.source_rows());
  }
  for (const Dimension& column : table.columns) {
    const std::optional<std::size_t> stored = copy.find_dimension(column.expr.meaning);
    const std::uint64_t values = stored ? copy.dimensions()[*stored].size() : keys;
    if (least != UINT64_MAX && least >= kHeavyRows && values * kHeavyRollUp <= keys) {
      statistics.warnings.push_back(
          {"derived",
           fmt::format("Derived column {} has {}, but its host {} has {}, so a query that groups by it adds "
                       "up {} or more. Move it from 'derived' to 'dimensions'.",
                       column.name, counted(values, "value"), join(dimension_names(cube, table.hosts), ", "),
                       with_commas(keys), counted(least, "row"))});
    }
  }
}

void add_common_warnings(CubeStatistics& statistics) {
  if (std::optional<Finding> warning = expansion_warning(statistics)) {
    statistics.warnings.insert(statistics.warnings.begin(), std::move(*warning));
  }
  if (statistics.missed > 0) {
    statistics.warnings.push_back(
        {"missed",
         fmt::format(
             "No cuboid could answer {} of the {} queries in the history. 'cubit optimize {} --dry-run' "
             "names the one that most of them need.",
             with_commas(statistics.missed), with_commas(statistics.queries), statistics.cube)});
  }
}

CubeStatistics outline(const Cube& cube, const Usage& usage) {
  return {.cube = cube.name(),
          .dimensions = dimension_names(cube.bound()),
          .chosen_by = cube.bound().choice ? "planner" : "definition",
          .queries = usage.queries,
          .missed = usage.missed};
}

std::string precision_of(const CubeStatistics& statistics, bool has_sets) {
  std::map<std::string, std::size_t> by_basis;
  for (const CuboidStatistics& cuboid : statistics.cuboids) {
    ++by_basis[cuboid.basis];
  }
  std::vector<std::string> parts;
  for (const auto& [basis, claim] :
       {std::pair{"exact", "exact"},
        {"sketch", "within about 2%"},
        {"sample", "from the sample alone, most within 10% and a few off by 2 times"}}) {
    if (by_basis[basis] > 0) {
      parts.push_back(fmt::format("{} for {}", claim, counted(by_basis[basis], "cuboid")));
    }
  }
  return fmt::format(
      "Rows are {}. Bytes are scaled from a build of {}, and good to {}. The build time is good to "
      "about 2 times.",
      join(parts, "; "), counted(statistics.estimate.value().sampled_rows, "sampled row"),
      has_sets ? "a few times, as sets and sketches scale unevenly" : "about 25%");
}

/// Shares out the bytes of the estimated cuboids, and of the dictionaries, as the sample's are.
void add_estimated_parts(const BoundCube& cube, advisor::Estimator& estimator, CubeStatistics& statistics) {
  const advisor::Tally& sample = estimator.survey().examples;
  double plain = 0;
  double sets = 0;
  for (const CuboidStatistics& cuboid : statistics.cuboids) {
    const advisor::CuboidSize size = estimator.size(cuboid.key);
    statistics.key_bytes += whole(estimator.key_bytes(cuboid.key));
    plain += size.bytes - size.set_bytes - estimator.key_bytes(cuboid.key);
    sets += size.set_bytes;
  }
  std::array<double, 2> sampled{};
  for (const auto& [state, bytes] : sample.state_bytes) {
    sampled.at(advisor::is_set(state) ? 1 : 0) += static_cast<double>(bytes);
  }
  advisor::Tally scaled = sample;
  for (auto& [state, bytes] : scaled.state_bytes) {
    bytes = whole(static_cast<double>(bytes) * (advisor::is_set(state) ? sets / std::max(sampled[1], 1.0)
                                                                       : plain / std::max(sampled[0], 1.0)));
  }
  statistics.measures = bytes_by_measure(cube, scaled);
  for (std::size_t dimension = 0; dimension < cube.dimensions.size(); ++dimension) {
    const advisor::DictionarySize& drawn = sample.dictionaries.at(cube.dimensions[dimension].expr.meaning);
    const double growth = estimator.values(dimension) * estimator.survey().segments /
                          static_cast<double>(std::max<std::uint64_t>(drawn.most_values, 1));
    statistics.dictionaries.push_back({cube.dimensions[dimension].name, whole(estimator.values(dimension)),
                                       whole(static_cast<double>(drawn.bytes) * growth)});
  }
}

}  // namespace

CubeStatistics measure_cube(Home& home, const Project& project, const Cube& cube, const CubeRecords& records,
                            Control& control) {
  const BoundCube& bound = cube.bound();
  Usage usage = read_usage(home, cube);
  CubeStatistics statistics = outline(cube, usage);
  advisor::Tally tally;
  for (const catalog::SegmentRecord& segment : records.segments) {
    control.check();
    tally.add(bound, *open_briefly(home, segment.file));
  }
  statistics.segments = tally.segments;
  statistics.source_rows = tally.rows;
  statistics.source_bytes = whole(static_cast<double>(tally.rows) * source_row_bytes(home, cube, records));
  statistics.bytes = tally.bytes;
  std::vector<CuboidStatistics> cuboids;
  for (const auto& [key, size] : tally.cuboids) {
    statistics.key_bytes += size.key_bytes;
    cuboids.push_back({.key = key,
                       .dimensions = dimension_names(bound, key),
                       .rows = size.cells,
                       .bytes = size.bytes(),
                       .basis = "exact",
                       .built = true,
                       .hits = usage.hits[key].all,
                       .exact_hits = usage.hits[key].exact});
  }
  statistics.cuboids = make_tree(std::move(cuboids), cuboid_rules(project, cube).pinned);
  statistics.measures = bytes_by_measure(bound, tally);
  statistics.dictionaries = bytes_by_dictionary(bound, tally);
  add_global_dictionaries(home, bound, records, statistics);
  if (const auto lacking = std::ranges::count_if(
          bound.cuboids, [&](const Cuboid& key) { return tally.cuboids[key].segments < tally.segments; });
      lacking > 0) {
    statistics.warnings.push_back(
        {"incomplete",
         fmt::format("Some segments lack {} of the cube's cuboids. 'cubit build {}' adds those that it can.",
                     with_commas(lacking), cube.name())});
  }
  for (const DerivedTable& table : bound.derived) {
    for (const catalog::LookupCopy& stored : records.lookup_copies) {
      if (const SegmentPtr copy = home.open_segment(stored.file);
          copy->find_dimension(bound.model.nodes[table.node].keys.front().primary.meaning)) {
        warn_of_derived(bound, table, *copy, statistics);
      }
    }
  }
  add_common_warnings(statistics);
  return statistics;
}

advisor::SourceTables source_tables(Home& home, const Listings& listings, const Cube& cube,
                                    Control& control) {
  constexpr const char* kTimeColumn = "\"cubit time\"";
  advisor::SourceTables tables{.selects = listings.lookup_selects(cube.model->bound, control)};
  if (!cube.model->partitioning || cube.fact().is_stream()) {
    tables.selects.front() = listings.select(cube.fact(), control);
    return tables;
  }
  CubeRecords nothing_built;
  Planner planner(home, listings, cube, nothing_built, control);
  const Plan plan = planner.plan_build({}, /*force=*/false);
  TimeSet built;
  for (const Target& target : plan.targets) {
    built.add(target.range);
  }
  tables.selects.front() =
      fmt::format("SELECT *, {} AS {} FROM ({})", cube.model->partitioning->time_sql(), kTimeColumn,
                  listings.select(*cube.model, planner.ledger().within(built), control));
  tables.segments = plan.targets.size();
  tables.segment_sql = plan.targets.empty() ? "" : target_index_sql(plan.targets, kTimeColumn);
  return tables;
}

CubeStatistics estimate_cube(Home& home, const std::shared_ptr<const Project>& project, const Cube& cube,
                             bool thorough, Control& control) {
  // Each cuboid takes a pass over the sample, so very many get a smaller one.
  constexpr std::size_t kMostCuboidsForWholeSample = 2000;
  constexpr double kSampledRowsInAll = 2e8;
  const BoundCube& bound = cube.bound();
  const Listings listings(home, project);
  advisor::SourceTables tables = source_tables(home, listings, cube, control);
  if (bound.cuboids.size() > kMostCuboidsForWholeSample && !leaves_cuboids_open(cube.definition)) {
    tables.sample_rows = kSampledRowsInAll / static_cast<double>(bound.cuboids.size());
  }
  advisor::Survey survey =
      advisor::survey_source(project->database(), bound, tables,
                             {home.memory_bytes(), home.files(), home.new_spill_path(), control});
  survey.may_scan = thorough;
  advisor::Estimator estimator(std::move(survey), control);
  const CuboidRules rules = cuboid_rules(*project, cube);
  const Usage usage = read_usage(home, cube);
  CubeStatistics statistics = outline(cube, usage);
  std::vector<Cuboid> keys = bound.cuboids;
  if (bound.choice ? bound.choice->rows_at_build == 0U : is_planned_at_first_build(listings, cube)) {
    control.begin_step("Plan the cuboids", 0, "");
    const std::vector<Cuboid> base = advisor::roots_of(keys);
    advisor::PlanRequest request = plan_request(cube, rules, usage, base);
    request.budget_bytes = first_budget(cube, estimator, base);
    keys = advisor::plan_cuboids(estimator, request);
    statistics.chosen_by = "planner";
  }
  control.begin_step("Count with sketches", 0, "");
  estimator.refine(advisor::masks_of(keys));
  std::vector<CuboidStatistics> cuboids;
  for (const Cuboid& key : keys) {
    cuboids.push_back(estimate_cuboid(bound, key, estimator));
  }
  const advisor::Tally& sample = estimator.survey().examples;
  const double row_bytes = source_row_bytes(cube, [&](const BoundExpr& expr) {
    return sample.dictionaries.contains(expr.meaning) ? sample.dictionaries.at(expr.meaning).text_bytes
                                                      : std::nullopt;
  });
  statistics.cuboids = make_tree(std::move(cuboids), rules.pinned);
  statistics.segments = tables.segments;
  statistics.source_rows = whole(estimator.survey().rows);
  statistics.source_bytes = whole(estimator.survey().rows * row_bytes);
  statistics.bytes = tables.segments == 0 ? 0 : whole(estimator.total_bytes(keys));
  statistics.estimate = {sample.rows, estimator.build_seconds(keys)};
  statistics.estimate->precision = precision_of(
      statistics, std::ranges::any_of(sample.state_bytes,
                                      [](const auto& state) { return advisor::is_set(state.first); }));
  add_estimated_parts(bound, estimator, statistics);
  add_common_warnings(statistics);
  return statistics;
}

}  // namespace cubit::engine
