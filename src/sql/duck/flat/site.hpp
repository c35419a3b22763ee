#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "sql/duck/duckdb.hpp"
#include "sql/expr.hpp"

/// What ties an Aggregation to the plan that it came from.
namespace cubit::sql {

/// The `relation` of a column that a correlated subquery takes from the query around it.
inline constexpr int kOuterQuery = -2;

/// Where the rows of a Relation come from.
struct RelationSite {
  duckdb::LogicalOperator* rows = nullptr;

  /// Of an outer relation.
  duckdb::LogicalJoin* join = nullptr;

  /// For each column of `rows`, and then for the mark of `join`, its node; null if nothing reads it.
  std::vector<ExprPtr> columns;
};

/// Whether `join` does more than its conditions say. The `on` of its relation then holds the left side of
/// each condition, followed by the columns that the right side is correlated with.
inline bool is_subquery_join(const duckdb::LogicalJoin& join) {
  return join.type == OperatorType::LOGICAL_DELIM_JOIN || join.join_type == duckdb::JoinType::MARK;
}

/// A correlated aggregation is answered for all values of its keys at once, as its last groups. The answer is
/// then joined with the distinct rows of the outer query, which are all that the expressions here read.
struct Correlation {
  struct Key {
    duckdb::ExpressionType comparison;
    ExprPtr outer;
  };

  duckdb::vector<duckdb::LogicalType> types;  ///< Of the outer query's columns.
  std::vector<ExprPtr> columns;               ///< Their nodes.
  std::vector<Key> keys;
  std::vector<ExprPtr> filters;

  /// The groups as the plan has them; null for each that the answer has too.
  std::vector<ExprPtr> groups;
};

/// A node whose rows the answer to an Aggregation replaces.
struct Site {
  duckdb::LogicalOperator* node = nullptr;

  /// The positions of those columns of `node` that its parents read.
  std::vector<std::size_t> columns;
  std::vector<RelationSite> relations;
  std::optional<Correlation> correlation;
};

struct Answer {
  const Site* site = nullptr;
  std::shared_ptr<std::vector<Column>> columns;
};

/// By the node that each replaces, which may be a copy of its site's.
using Answers = std::map<const duckdb::LogicalOperator*, Answer>;

}  // namespace cubit::sql
