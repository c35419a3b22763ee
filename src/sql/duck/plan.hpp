#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "base/column.hpp"
#include "sql/duck/duckdb.hpp"

/// Finding one's way in a bound plan.
namespace cubit::sql {

/// The results supplied for GROUP BY and DISTINCT nodes.
using Answers = std::map<const duckdb::LogicalOperator*, std::shared_ptr<std::vector<Column>>>;

/// The stand-in that `node` reads, or null if it is any other node.
const duckdb::TableCatalogEntry* table_of(const duckdb::LogicalOperator& node);

inline bool is_aggregation(const duckdb::LogicalOperator& node) {
  return node.type == OperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY ||
         node.type == OperatorType::LOGICAL_DISTINCT;
}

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
