#pragma once

#include "sql/duck/duckdb.hpp"

/// Adds the functions that sql/files.hpp describes to an instance.
namespace cubit::sql {

void register_readers(duckdb::DatabaseInstance& instance);
void register_parsers(duckdb::DatabaseInstance& instance);

/// Whether each value of `from` either casts to `to` unchanged or fails to cast.
bool casts_exactly(const duckdb::LogicalType& from, const duckdb::LogicalType& to);

}  // namespace cubit::sql
