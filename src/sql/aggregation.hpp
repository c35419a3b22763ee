#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/expr.hpp"

namespace cubit::sql {

/// One use of a base table; or an *opaque* relation, which is anything else that rows are joined with or
/// tested against: a subquery with its own aggregate, LIMIT or UNION, VALUES, the subquery of an IN or an
/// EXISTS. Its columns, and the outcome of such a test, are kColumn nodes that only Evaluator::join can read.
struct Relation {
  std::string table;  ///< As it was defined. Empty if it is opaque.

  /// Whether it is joined to the other relations by `on`, rather than by the aggregation's filters.
  /// For a base table that is a LEFT JOIN, whose conjuncts are `on`; they may read any relation before it,
  /// and filters on this table below the join are among them. For an opaque relation it may be any join that
  /// adds no row of its own, and `on` holds all that the join and the subquery read of other relations.
  bool outer = false;
  std::vector<ExprPtr> on;

  /// Why it is opaque, as a clause for users: "its rows pass through a LIMIT first".
  std::string why_opaque;

  bool opaque() const { return table.empty(); }
};

struct AggregateCall {
  std::string function;  ///< DuckDB's main name: "count_star", "count", "sum", "avg", "min", "max", ...
  bool distinct = false;

  /// Without an outermost cast that keeps every value (an integer or FLOAT made wider).
  /// COUNT(DISTINCT (a, b)) has the arguments a and b; a tuple counts even if it holds NULLs.
  std::vector<ExprPtr> arguments;

  /// The constant numbers that follow the last of `arguments` in the call, such as a quantile.
  std::vector<double> parameters;

  ExprPtr filter;  ///< FILTER (WHERE ...), or null.
  Type type;       ///< Of the result.
};

/// Only the first `rows` rows in the order of one call are used, so an answer may leave out each row that
/// comes strictly after that many others. It must keep ties: further sort keys decide between them.
struct Top {
  std::size_t call = 0;
  bool descending = false;
  bool nulls_first = false;
  std::size_t rows = 0;
};

/// A GROUP BY or DISTINCT of a statement, with all below it flattened: the cross product of the relations
/// that are not outer, joined to each outer one in order, filtered, then grouped.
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

  std::optional<Top> top;

  /// Why it does not have that form (a FULL JOIN, random(), ...). Then only `relations` is filled,
  /// with every table below it.
  std::optional<std::string> obstacle;
};

}  // namespace cubit::sql
