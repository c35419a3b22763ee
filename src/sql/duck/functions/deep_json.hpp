#pragma once

#include "sql/duck/duckdb.hpp"

namespace cubit::sql {

/// Some of DuckDB's JSON functions recurse without a bound, so that a deeply nested value would overflow the
/// stack. This makes them refuse one. Call it before the database is used.
void limit_json_nesting(duckdb::DatabaseInstance& database);

}  // namespace cubit::sql
