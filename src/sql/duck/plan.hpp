#pragma once

#include <functional>
#include <map>
#include <vector>

#include "sql/duck/duckdb.hpp"

/// Finding one's way in a bound plan.
namespace cubit::sql {

/// The stand-in that `node` reads, or null if it is any other node.
const duckdb::TableCatalogEntry* table_of(const duckdb::LogicalOperator& node);

inline bool is_aggregation(const duckdb::LogicalOperator& node) {
  return node.type == OperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY ||
         node.type == OperatorType::LOGICAL_DISTINCT;
}

inline bool is_join(const duckdb::LogicalOperator& node) {
  return node.type == OperatorType::LOGICAL_COMPARISON_JOIN || node.type == OperatorType::LOGICAL_ANY_JOIN ||
         node.type == OperatorType::LOGICAL_DELIM_JOIN;
}

/// `bindings.size()` if it is not there.
std::size_t position_of(const duckdb::vector<duckdb::ColumnBinding>& bindings, duckdb::ColumnBinding binding);

/// The position of each column of `node`.
std::vector<std::size_t> all_columns_of(duckdb::LogicalOperator& node);

/// The columns of the right side of `join`, and then its mark if it has one.
duckdb::vector<duckdb::ColumnBinding> columns_added_by(duckdb::LogicalJoin& join);

/// Calls `visit` for each expression of `node` and for each of their parts.
void visit_expressions(duckdb::LogicalOperator& node,
                       const std::function<void(const duckdb::Expression&)>& visit);

/// The WITH clauses of a plan, so that a reference can be followed as if its definition stood there.
class CommonTables {
 public:
  explicit CommonTables(duckdb::LogicalOperator& plan) { collect(plan); }

  /// What `node` stands for if it refers to a WITH clause; else, or if that is recursive, null.
  duckdb::LogicalOperator* definition_of(const duckdb::LogicalOperator& node) const;

  /// Calls `visit` once for each node whose rows reach `top`, itself included, parents first.
  /// Where that returns false, what lies below is not reached that way.
  void walk(duckdb::LogicalOperator& top, const std::function<bool(duckdb::LogicalOperator&)>& visit) const;

 private:
  void collect(duckdb::LogicalOperator& node);

  std::map<duckdb::idx_t, duckdb::LogicalOperator*> definitions_;
};

}  // namespace cubit::sql
