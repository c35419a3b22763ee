#include <algorithm>
#include <cmath>
#include <deque>
#include <set>

#include "advisor/by_tables/dependencies.hpp"
#include "advisor/by_tables/references.hpp"
#include "advisor/design/cuboids.hpp"
#include "advisor/planner.hpp"
#include "base/counted.hpp"

namespace cubit::advisor {
namespace {

constexpr std::size_t kMostProposedDimensions = 16;
constexpr std::size_t kMostProposedMeasures = 8;
constexpr std::size_t kMostProposedJoins = 24;
constexpr std::size_t kMostDerivedOfALookup = 32;
constexpr double kMostValuesOfADimension = 1000;
constexpr double kMostDays = 5000;

/// Designs the model and the cube of one fact table.
class StarDesigner {
 public:
  StarDesigner(Profiler& profiler, std::span<const Reference> references, const std::string& fact)
      : profiler_(profiler), references_(references), nodes_{{fact, fact}} {
    model.fact = {fact, fmt::format("{}, and no other table refers to them.",
                                    counted(static_cast<std::uint64_t>(profiler.rows(fact)), "row"))};
    if (const auto partition = choose_partition(profiler, fact)) {
      model.partition = {partition->column->name, partition->reason};
    }
    add_joins();
    choose_dimensions();
    choose_measures();
  }

  std::set<std::string> tables() const {
    std::set<std::string> used;
    std::ranges::transform(nodes_, std::inserter(used, used.end()), &Node::table);
    return used;
  }

  ModelDesign model;
  CubeDesign cube;

 private:
  struct Node {
    std::string table;
    std::string alias;
    const Node* parent = nullptr;
    const Reference* reference = nullptr;
    bool inner = true;
  };

  struct Choice {
    Reasoned dimension;
    double values = 0;
    bool is_partition = false;
    std::vector<Reasoned> derived;
  };

  std::string sql_of(const Node& node, const std::string& column) const {
    return nodes_.size() == 1 ? profiler_.identifier(column) : profiler_.identifier(node.alias, column);
  }

  static bool leads_through(const Node& node, const std::string& table) {
    return node.table == table || (node.parent != nullptr && leads_through(*node.parent, table));
  }

  void add_joins() {
    std::vector<std::string> aliases = {model.fact.text};
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      const Node& parent = nodes_[index];
      for (const Reference& reference : references_) {
        if (reference.table != parent.table || leads_through(parent, reference.lookup) ||
            model.joins.size() == kMostProposedJoins) {
          continue;
        }
        const std::string role = index == 0 ? simplified(reference.column) : parent.alias;
        const std::string alias = claim_name(
            tables().contains(reference.lookup) ? role + '_' + reference.lookup : reference.lookup, aliases);
        const Node& node = nodes_.emplace_back(
            Node{reference.lookup, alias, &parent, &reference, parent.inner && reference.matched == 1});
        model.joins.push_back({node.table, alias,
                               sql_of(parent, reference.column) + " = " + sql_of(node, reference.key),
                               node.inner,
                               fmt::format("The key is unique, and {:g}% of the rows find theirs.",
                                           std::floor(1000 * reference.matched) / 10)});
      }
    }
  }

  const Node* joined_by(const Node& node, const ColumnProfile& column) const {
    const auto found = std::ranges::find_if(nodes_, [&](const Node& other) {
      return other.parent == &node && other.reference->column == column.name;
    });
    return found == nodes_.end() ? nullptr : &*found;
  }

  static bool has_few_values(const ColumnProfile& column) {
    return column.values > 0 &&
           column.values <= (column.type.id == TypeId::kDate ? kMostDays : kMostValuesOfADimension);
  }

  /// Whether its key can be a dimension, so that its other columns need no storing.
  bool is_small(const Node& node) const {
    return node.parent != nullptr && has_few_values(*profiler_.find_column(node.table, node.reference->key));
  }

  bool is_attribute(const Node& node, const ColumnProfile& column) const {
    if (node.parent != nullptr) {
      return column.name != node.reference->key && (!column.type.is_numeric() || column.type.is_integer());
    }
    return !same_name(column.name, "id") &&
           (!column.type.is_numeric() || (column.type.is_integer() && is_label(column.name)));
  }

  std::vector<Reasoned> derived_of(const Node& lookup) const {
    std::vector<Reasoned> derived;
    for (const ColumnProfile& column : profiler_.columns(lookup.table)) {
      if (is_attribute(lookup, column) && joined_by(lookup, column) == nullptr &&
          derived.size() < kMostDerivedOfALookup) {
        derived.push_back(
            {sql_of(lookup, column.name),
             fmt::format("Found through {}.", sql_of(*lookup.parent, lookup.reference->column))});
      }
    }
    return derived;
  }

  std::optional<Choice> consider(const Node& node, const ColumnProfile& column) const {
    const bool is_partition =
        node.parent == nullptr && model.partition && model.partition->text == column.name;
    Choice choice{{sql_of(node, column.name), fmt::format("Values: {}.", roughly(column.values))},
                  column.values,
                  is_partition};
    if (const Node* lookup = joined_by(node, column)) {
      choice.derived = is_small(*lookup) ? derived_of(*lookup) : choice.derived;
      return is_small(*lookup) || is_partition ? std::optional(choice) : std::nullopt;
    }
    if (is_small(node) || !(is_partition || is_attribute(node, column))) {
      return std::nullopt;
    }
    if (column.is_timestamp() && column.values > 0 && node.parent == nullptr) {
      const std::string day = fmt::format("CAST({} AS DATE)", choice.dimension.text);
      choice.dimension = column.type.id == TypeId::kTimestamp || column.type.id == TypeId::kTimestampTz
                             ? Reasoned{fmt::format("CAST({} AS {})", day, column.type.name()), kByDay}
                             : Reasoned{day, "By day."};
      return choice;
    }
    return has_few_values(column) ? std::optional(choice) : std::nullopt;
  }

  /// The time, the keys of small lookups, then those of fewest values; but constants last.
  void choose_dimensions() {
    std::vector<Choice> choices;
    for (const Node& node : nodes_) {
      for (const ColumnProfile& column : profiler_.columns(node.table)) {
        if (std::optional<Choice> choice = consider(node, column)) {
          choices.push_back(std::move(*choice));
        }
      }
    }
    std::ranges::stable_sort(choices, {}, [](const Choice& choice) {
      return std::tuple(!choice.is_partition, choice.derived.empty(), choice.values <= 1, choice.values);
    });
    choices.resize(std::min(choices.size(), kMostProposedDimensions));
    std::ranges::stable_sort(choices, {}, [](const Choice& choice) {
      return std::tuple(!choice.is_partition, choice.values <= 1, choice.values);
    });
    for (const Choice& choice : choices) {
      cube.dimensions.push_back(choice.dimension);
      cube.derived.insert(cube.derived.end(), choice.derived.begin(), choice.derived.end());
    }
  }

  void choose_measures() {
    const Node& fact = nodes_.front();
    for (const ColumnProfile& column : profiler_.columns(fact.table)) {
      if (column.type.is_numeric() && !is_label(column.name) && column.values > 0 &&
          joined_by(fact, column) == nullptr && !(model.partition && model.partition->text == column.name) &&
          cube.measures.size() < kMostProposedMeasures) {
        cube.measures.push_back(
            {fmt::format("SUM({})", sql_of(fact, column.name)), "Also gives AVG and COUNT."});
      }
    }
  }

  Profiler& profiler_;
  std::span<const Reference> references_;
  std::deque<Node> nodes_;
};

/// Lists the cuboids that suit queries on any few dimensions, with the base if that takes at most half.
void plan_within(double budget, const Setting& setting, const ModelDesign& model, const BoundCube& bound,
                 CubeDesign& cube) {
  const std::unique_ptr<Estimator> estimator = make_estimator(setting, model, cube);
  const std::vector<Demand> workload =
      expected_workload({}, first_dimensions(bound.dimensions.size()), estimator->survey().timed);
  std::vector<Cuboid> chosen;
  keep_within(budget, [&](double room) {
    PlanRequest request{.workload = workload, .budget_bytes = room};
    if (estimator->total_bytes(bound.cuboids) <= room / 2) {
      request.roots = bound.cuboids;
    }
    chosen = plan_cuboids(*estimator, request);
    return chosen.empty() ? 0 : estimator->weigh(chosen);
  });
  for (const Cuboid& key : chosen) {
    cube.cuboids.push_back(describe_cuboid(bound, key, *estimator));
  }
  if (cube.cuboids.empty()) {
    cube.cuboids.push_back({{}, "The budget has room for no more than the grand total."});
  }
}

std::string example_query(const Identifiers& identifier, const ModelDesign& model, const CubeDesign& cube) {
  const std::string totals = cube.measures.empty() ? "COUNT(*)" : "COUNT(*), " + cube.measures.front().text;
  const std::size_t dimension = model.partition && cube.dimensions.size() > 1 ? 1 : 0;
  return cube.dimensions.empty() || !model.joins.empty()
             ? fmt::format("SELECT {} FROM {}", totals, identifier(model.fact.text))
             : fmt::format("SELECT {}, {} FROM {} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
                           cube.dimensions[dimension].text, totals, identifier(model.fact.text));
}

/// A table is a fact table unless a larger one leads to it.
std::vector<StarDesigner> design_stars(Profiler& profiler, std::span<const Reference> references,
                                       std::vector<std::string> tables) {
  std::ranges::stable_sort(tables, {}, [&](const std::string& table) {
    return std::pair(std::ranges::count(references, table, &Reference::lookup) > 0, -profiler.rows(table));
  });
  std::vector<StarDesigner> stars;
  stars.reserve(tables.size());
  std::set<std::string> reached;
  for (const std::string& table : tables) {
    if (!reached.contains(table)) {
      reached.merge(stars.emplace_back(profiler, references, table).tables());
    }
  }
  return stars;
}

}  // namespace

Advice advise_from_tables(const Setting& setting, std::span<const std::string> tables) {
  Profiler profiler(setting);
  setting.control.begin_step("Profile the tables", 0, "");
  const std::vector<Reference> references = find_references(profiler, tables);
  std::vector<StarDesigner> stars = design_stars(profiler, references, {tables.begin(), tables.end()});
  double all_rows = 0;
  for (const StarDesigner& star : stars) {
    all_rows += profiler.rows(star.model.fact.text) + 1;
  }
  Design design{
      .preface = {
          "Proposed from the data alone. Edit it, then run 'cubit apply' on it and 'cubit build --all'.",
          "Once there are queries, 'cubit advise --history' proposes what they still lack."}};
  Advice advice;
  std::vector<std::string> taken = setting.taken_names;
  for (StarDesigner& star : stars) {
    const std::string& fact = star.model.fact.text;
    star.cube.model = star.model.name = name_after(fact, "model", taken);
    star.cube.name.text = advice.cubes.emplace_back(name_after(fact, "cube", taken));
    const BoundCube bound = bind_design(setting.database, star.model, star.cube);
    if (setting.budget > 0) {
      partition_only_if_growing(profiler.source(fact), star.model);
      plan_within(static_cast<double>(setting.budget) * (profiler.rows(fact) + 1) / all_rows, setting,
                  star.model, bound, star.cube);
    } else {
      add_dependencies(profiler, bound, star.cube);
    }
    design.models.push_back(star.model);
    design.cubes.push_back(star.cube);
  }
  advice.example = example_query(profiler.identifier, design.models.front(), design.cubes.front());
  advice.yaml = write_design(setting, design);
  return advice;
}

}  // namespace cubit::advisor
