#pragma once

#include "base/error.hpp"
#include "sql/duck/duckdb.hpp"

namespace cubit::sql {

/// Changes the form of `plan`, but not its meaning, where DuckDB's optimizer would change that.
void avoid_optimizer_faults(duckdb::LogicalOperator& plan);

/// Has the instance undo, after optimizing, what no form of a plan prevents.
void mend_optimizer(duckdb::DatabaseInstance& instance);

/// Whether DuckDB 1.4 failed, before running anything, as it does when statistics on a join's keys make it
/// rebuild a lower join that has a condition such as `a.x = 1 OR b.y = 2`. The same plan runs after
/// `hide_statistics`.
bool optimizer_lost_a_column(const UserError& error);
void hide_statistics(duckdb::LogicalOperator& plan);

}  // namespace cubit::sql
