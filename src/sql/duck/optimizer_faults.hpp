#pragma once

#include "sql/duck/duckdb.hpp"

namespace cubit::sql {

/// Changes the form of `plan`, but not its meaning, where DuckDB's optimizer would change that.
void avoid_optimizer_faults(duckdb::LogicalOperator& plan);

}  // namespace cubit::sql
