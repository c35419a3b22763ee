#pragma once

#include "sql/duck/duckdb.hpp"

namespace cubit::sql {

/// Adds the aggregate functions that cubit's measures need and DuckDB lacks, so that a query means the same
/// on raw rows as on a cube. Call it before the database is used.
void register_aggregates(duckdb::DatabaseInstance& database);

/// COUNT(a, b, ...): the rows in which none is NULL. With DISTINCT, it counts their combinations.
duckdb::AggregateFunction count_of_several();

duckdb::AggregateFunction intersect_count();

/// These run the states that cubes store. TOP_N only binds, as it is a measure and not a function.
duckdb::AggregateFunction hyperloglog_count(std::string_view name);
duckdb::AggregateFunction percentile_approx();
duckdb::AggregateFunction top_n();

}  // namespace cubit::sql
