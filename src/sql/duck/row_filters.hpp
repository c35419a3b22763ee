#pragma once

#include <map>
#include <string>
#include <vector>

#include "sql/duck/session.hpp"

/// Row rules in bound plans.
namespace cubit::sql {

struct RowFilter {
  /// A reference to column `i` of any table stands for the column that `names[i]` names.
  ExpressionPtr condition;
  std::vector<std::string> names;
};

/// By the table's name in lower case.
struct RowFilters : std::map<std::string, RowFilter> {};

/// Readies an instance for plans with row filters, before its first use.
void prepare_for_row_filters(duckdb::DatabaseInstance& instance);

/// Reads each table that has a filter as if through a view, so that cubes can still answer.
void add_row_filters(Session& session, BoundSelect& bound);

/// Call it on a plan that is about to read raw rows. The optimizer reorders filters and moves them into
/// scans, where a failing cast would quote a hidden value. After this it moves only plain comparisons past a
/// row filter.
void guard_row_filters(Session& session, duckdb::LogicalOperator& plan);

}  // namespace cubit::sql
