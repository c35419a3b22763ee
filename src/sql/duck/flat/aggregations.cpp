#include "sql/duck/flat/aggregations.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/error.hpp"
#include "sql/duck/flat/calls.hpp"
#include "sql/duck/flat/correlation.hpp"
#include "sql/duck/flat/implied_distinct.hpp"
#include "sql/duck/flat/top.hpp"

namespace cubit::sql {
namespace {

/// Aggregations within the opaque relations of more than this many others are left to the raw rows.
constexpr int kMaxNesting = 64;

void add_group(const duckdb::Expression& group, Flattener& input, Aggregation& flat) {
  const Expr& added = *flat.groups.emplace_back(input.translate(group));
  if (added.type.id == TypeId::kOther) {
    throw Obstacle(
        fmt::format("it groups by a value of type {}, which a cube cannot hold", added.other_type));
  }
}

void add_group_by(const duckdb::LogicalAggregate& node, Flattener& input, Aggregation& flat) {
  if (node.groups.empty() && node.expressions.empty()) {
    throw Obstacle("it has neither a group nor an aggregate function");
  }
  for (const ExpressionPtr& group : node.groups) {
    add_group(*group, input, flat);
  }
  for (const ExpressionPtr& call : node.expressions) {
    flat.calls.push_back(call_of(call->Cast<duckdb::BoundAggregateExpression>(), input));
  }
  for (const duckdb::GroupingSet& set : node.grouping_sets) {
    flat.grouping_sets.emplace_back(set.begin(), set.end());
  }
  for (const auto& arguments : node.grouping_functions) {
    flat.grouping_functions.emplace_back(arguments.begin(), arguments.end());
  }
}

/// A DISTINCT passes on every column of its input, and is a GROUP BY only if it compares them all as they
/// are.
void add_distinct(duckdb::LogicalDistinct& node, Flattener& input, Aggregation& flat) {
  const auto is_column = [](const ExpressionPtr& target) {
    return target->GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF;
  };
  if (!std::ranges::all_of(node.distinct_targets, is_column)) {
    throw Obstacle("its DISTINCT treats different values as equal, as COLLATE does");
  }
  for (const duckdb::ColumnBinding& binding : node.GetColumnBindings()) {
    const auto target = std::ranges::find_if(node.distinct_targets, [&](const ExpressionPtr& candidate) {
      return candidate->Cast<duckdb::BoundColumnRefExpression>().binding == binding;
    });
    if (target == node.distinct_targets.end()) {
      throw Obstacle("it keeps one row of each group, as DISTINCT ON does");
    }
    add_group(**target, input, flat);
  }
}

class Finder {
 public:
  Finder(duckdb::LogicalOperator& plan, Translator& translator, const CommonTables& common_tables)
      : translator_(translator),
        common_tables_(common_tables),
        tops_(tops_of(plan)),
        distincts_(implied_distincts_of(plan)) {
    search(plan, 0);
  }

  Aggregations found;

 private:
  void search(duckdb::LogicalOperator& top, int nesting) {
    common_tables_.walk(top, [&](duckdb::LogicalOperator& node) {
      if (nesting > kMaxNesting || !seen_.insert(&node).second) {
        return false;
      }
      if ((!is_aggregation(node) && !distincts_.contains(&node)) || !reads_a_table(node)) {
        return true;
      }
      return !add(node, nesting);
    });
  }

  /// Whether some table's rows reach `top` without being aggregated on the way.
  bool reads_a_table(duckdb::LogicalOperator& top) const {
    bool reads = false;
    common_tables_.walk(top, [&](const duckdb::LogicalOperator& node) {
      reads = reads || table_of(node) != nullptr;
      return !reads && (&node == &top || !is_aggregation(node));
    });
    return reads;
  }

  /// Whether all that is below `node` has been dealt with.
  bool add(duckdb::LogicalOperator& node, int nesting) {
    Aggregation flat;
    Site site;
    try {
      std::tie(flat, site) = flatten_sealing_joins(node);
    } catch (const Obstacle& obstacle) {
      if (is_aggregation(node)) {
        found.flat.push_back(refused(node, obstacle));
        found.sites.push_back({&node});
      }
      return false;
    }
    for (std::size_t relation = 0; relation < flat.relations.size(); ++relation) {
      if (flat.relations[relation].opaque()) {
        search(*site.relations[relation].rows, nesting + 1);
      }
    }
    found.flat.push_back(std::move(flat));
    found.sites.push_back(std::move(site));
    return true;
  }

  Aggregation refused(duckdb::LogicalOperator& node, const Obstacle& obstacle) const {
    Aggregation aggregation{.obstacle = obstacle.what()};
    common_tables_.walk(node, [&](const duckdb::LogicalOperator& below) {
      if (const duckdb::TableCatalogEntry* table = table_of(below)) {
        aggregation.relations.push_back({.table = table->name});
      }
      return true;
    });
    return aggregation;
  }

  std::pair<Aggregation, Site> flatten_sealing_joins(duckdb::LogicalOperator& node) {
    for (SealedJoins sealed;;) {
      try {
        return flatten(node, sealed);
      } catch (const UnsealedJoin& obstacle) {
        ensure(sealed.insert(obstacle.join).second, "a sealed join is still an obstacle");
      }
    }
  }

  std::pair<Aggregation, Site> flatten(duckdb::LogicalOperator& node, const SealedJoins& sealed) {
    Aggregation flat;
    Site site{&node, is_aggregation(node) ? all_columns_of(node) : distincts_.at(&node)};
    Flattener input(translator_, common_tables_, is_aggregation(node) ? *node.children[0] : node, flat, site,
                    sealed);
    if (node.type == OperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
      add_group_by(node.Cast<duckdb::LogicalAggregate>(), input, flat);
    } else if (node.type == OperatorType::LOGICAL_DISTINCT) {
      add_distinct(node.Cast<duckdb::LogicalDistinct>(), input, flat);
    } else {
      add_implied_distinct(site, input, flat);
    }
    if (flat.grouping_sets.empty()) {
      std::vector<std::size_t>& all = flat.grouping_sets.emplace_back(flat.groups.size());
      std::iota(all.begin(), all.end(), 0);
    }
    if (site.correlation) {
      decorrelate(flat, *site.correlation);
    } else if (const auto top = tops_.find(&node); top != tops_.end()) {
      flat.top = top->second;
    }
    return {std::move(flat), std::move(site)};
  }

  void add_implied_distinct(const Site& site, Flattener& input, Aggregation& flat) {
    if (site.columns.empty()) {
      throw Obstacle("none of its columns is read");
    }
    site.node->ResolveOperatorTypes();
    const duckdb::vector<duckdb::ColumnBinding> bindings = site.node->GetColumnBindings();
    for (const std::size_t column : site.columns) {
      add_group(translator_.keep(duckdb::make_uniq<duckdb::BoundColumnRefExpression>(site.node->types[column],
                                                                                     bindings[column])),
                input, flat);
    }
  }

  Translator& translator_;
  const CommonTables& common_tables_;
  std::map<const duckdb::LogicalOperator*, Top> tops_;
  ImpliedDistincts distincts_;
  std::set<const duckdb::LogicalOperator*> seen_;
};

}  // namespace

Aggregations find_aggregations(duckdb::LogicalOperator& plan, Translator& translator,
                               const CommonTables& common_tables) {
  return std::move(Finder(plan, translator, common_tables).found);
}

}  // namespace cubit::sql
