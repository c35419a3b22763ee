#include "sql/duck/aggregations.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/error.hpp"
#include "sql/duck/quantiles.hpp"
#include "sql/duck/vectors.hpp"

namespace cubit::sql {
namespace {

/// DuckDB's own flag is no help: it is set for avg and for sums of floats too.
bool depends_on_row_order(const duckdb::BoundAggregateExpression& call) {
  static constexpr auto kPrefixes = std::to_array<std::string_view>(
      {"first", "last", "any_value", "arbitrary", "list", "array_agg", "string_agg", "group_concat", "arg",
       "min_by", "max_by", "mode", "reservoir"});
  return call.order_bys != nullptr || std::ranges::any_of(kPrefixes, [&](std::string_view prefix) {
           return call.function.name.starts_with(prefix);
         });
}

ExprPtr without_widening(ExprPtr expr) {
  while (is_widening_cast(*expr)) {
    expr = expr->arguments.front();
  }
  return expr;
}

/// Moves the constant numbers at the end of the arguments, but never the first argument.
void take_parameters(AggregateCall& call) {
  for (; call.arguments.size() > 1; call.arguments.pop_back()) {
    const Expr& last = *call.arguments.back();
    if (last.kind != Expr::Kind::kConstant || !last.type.is_numeric() || last.value.index() == 0) {
      return;
    }
    const auto& constant = *static_cast<const duckdb::BoundConstantExpression*>(last.origin);
    call.parameters.insert(call.parameters.begin(), constant.value.GetValue<double>());
  }
}

void unpack_tuple(AggregateCall& call) {
  if (call.function != "count" || !call.distinct || call.arguments.size() != 1) {
    return;
  }
  const ExprPtr tuple = call.arguments.front();
  if (tuple->kind == Expr::Kind::kCall && tuple->name == "row" && tuple->arguments.size() > 1) {
    call.arguments = tuple->arguments;
  }
}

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

Aggregation flatten(duckdb::LogicalOperator& node, Translator& translator,
                    const CommonTables& common_tables) {
  Aggregation flat;
  Flattener input(translator, common_tables, *node.children[0], flat);
  if (node.type == OperatorType::LOGICAL_DISTINCT) {
    add_distinct(node.Cast<duckdb::LogicalDistinct>(), input, flat);
  } else {
    add_group_by(node.Cast<duckdb::LogicalAggregate>(), input, flat);
  }
  if (flat.grouping_sets.empty()) {
    std::vector<std::size_t>& all = flat.grouping_sets.emplace_back(flat.groups.size());
    std::iota(all.begin(), all.end(), 0);
  }
  return flat;
}

}  // namespace

AggregateCall call_of(const duckdb::BoundAggregateExpression& call, Flattener& input) {
  const std::string& name = call.function.name;
  AggregateCall flat{.function = name == "mean" ? "avg" : name, .distinct = call.IsDistinct()};
  for (const ExpressionPtr& argument : call.children) {
    flat.arguments.push_back(without_widening(input.translate(*argument)));
  }
  if (depends_on_row_order(call)) {
    throw Obstacle(fmt::format("the result of {}() depends on the order of the rows", name));
  }
  take_parameters(flat);
  unpack_tuple(flat);
  if (const std::optional<double> quantile = quantile_of(call)) {
    flat.parameters.push_back(*quantile);
  } else if (!call.function.original_arguments.empty()) {
    throw Obstacle(fmt::format("it calls {}() with a setting that only the raw rows can serve", name));
  }
  flat.type = type_of(call.return_type);
  if (flat.type.id == TypeId::kOther) {
    throw Obstacle(fmt::format("{}() gives a value of type {}, which a cube cannot hold", name,
                               call.return_type.ToString()));
  }
  if (call.filter) {
    flat.filter = input.translate(*call.filter);
  }
  return flat;
}

Aggregation aggregation_of(duckdb::LogicalOperator& node, Translator& translator,
                           const CommonTables& common_tables) {
  try {
    return flatten(node, translator, common_tables);
  } catch (const Obstacle& obstacle) {
    Aggregation refused{.obstacle = obstacle.what()};
    common_tables.walk(node, [&](const duckdb::LogicalOperator& below) {
      if (const duckdb::TableCatalogEntry* table = table_of(below)) {
        refused.relations.push_back({.table = table->name});
      }
      return true;
    });
    return refused;
  }
}

}  // namespace cubit::sql
