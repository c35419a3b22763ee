#pragma once

#include <map>

#include "sql/aggregation.hpp"
#include "sql/duck/duckdb.hpp"

namespace cubit::sql {

/// The GROUP BY nodes of `plan` of which only the first rows by one call are used.
std::map<const duckdb::LogicalOperator*, Top> tops_of(duckdb::LogicalOperator& plan);

}  // namespace cubit::sql
