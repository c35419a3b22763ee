#pragma once

#include "sql/duck/duckdb.hpp"

/// DuckDB looks for an interruption only between chunks of rows, and some functions can take hours over one.
namespace cubit::sql {

/// Makes those functions stop with their statement. Call it before the database is used.
void tame_long_calls(duckdb::DatabaseInstance& database);

/// Throws DuckDB's exception if the statement is to stop.
void stop_if_interrupted(duckdb::ExpressionState& state);

duckdb::vector<duckdb::ScalarFunction>& scalar_overloads_of(duckdb::DatabaseInstance& database,
                                                            const char* name);

/// DuckDB's LIKE and GLOB take time that is exponential in a pattern's wildcards. For patterns that have
/// several, this puts in a matcher that gives the same results without that.
void tame_patterns(duckdb::DatabaseInstance& database);

}  // namespace cubit::sql
