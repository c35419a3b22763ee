#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/expr.hpp"

namespace cubit::sql {

/// One use of a base table.
struct Relation {
  std::string table;  ///< As it was defined.

  /// Whether it is the right side of a LEFT JOIN, whose conjuncts are `on`. They may read any relation on
  /// the left; filters on this table below the join are among them.
  bool outer = false;
  std::vector<ExprPtr> on;
};

struct AggregateCall {
  std::string function;  ///< DuckDB's main name: "count_star", "count", "sum", "avg", "min", "max", ...
  bool distinct = false;

  /// Without an outermost cast that keeps every value (an integer or FLOAT made wider).
  std::vector<ExprPtr> arguments;
  ExprPtr filter;  ///< FILTER (WHERE ...), or null.
  Type type;       ///< Of the result.
};

/// A GROUP BY or DISTINCT of a statement, with all below it flattened: the cross product of the relations
/// that are not outer, left-joined to each outer one in order, filtered, then grouped.
/// Its result has a column for each group, then each call, then each grouping function.
struct Aggregation {
  std::vector<Relation> relations;
  std::vector<ExprPtr> filters;  ///< Conjuncts of WHERE and of inner joins.
  std::vector<ExprPtr> groups;
  std::vector<AggregateCall> calls;

  /// Indexes into `groups`. A plain GROUP BY has one set of all of them.
  std::vector<std::vector<std::size_t>> grouping_sets;

  /// The arguments of each GROUPING(), as indexes into `groups`. Its result is a BIGINT.
  std::vector<std::vector<std::size_t>> grouping_functions;

  /// Why it does not have that form (a FULL JOIN, random(), ...). Then only `relations` is filled,
  /// with every table below it.
  std::optional<std::string> obstacle;
};

}  // namespace cubit::sql
