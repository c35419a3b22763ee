#pragma once

#include <vector>

#include "base/column.hpp"
#include "sql/duck/duckdb.hpp"

/// Making plan nodes.
namespace cubit::sql {

/// A scan of `columns`, which are of one length and outlive it. There is at least one.
PlanPtr scan_of(std::vector<const Column*> columns, duckdb::idx_t table_index);

ExpressionPtr reference_to(duckdb::ColumnBinding column, const duckdb::LogicalType& type);

PlanPtr projected(PlanPtr rows, duckdb::vector<ExpressionPtr> columns, duckdb::idx_t table_index);

PlanPtr filtered(PlanPtr rows, duckdb::vector<ExpressionPtr> conjuncts);

/// The virtual columns of a table function. With this one to ask for, a count of rows reads no other.
duckdb::virtual_column_map_t column_for_counting(duckdb::ClientContext& context,
                                                 duckdb::optional_ptr<duckdb::FunctionData> data);

}  // namespace cubit::sql
