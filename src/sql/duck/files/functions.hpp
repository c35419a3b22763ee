#pragma once

#include "sql/duck/duckdb.hpp"

namespace cubit::sql {

/// Add the functions that sql/files.hpp describes to an instance.
void register_readers(duckdb::DatabaseInstance& instance);
void register_parsers(duckdb::DatabaseInstance& instance);
void register_text_scan(duckdb::DatabaseInstance& instance);
void register_objects(duckdb::DatabaseInstance& instance);

/// Whether each value of `from` either casts to `to` unchanged or fails to cast.
bool casts_exactly(const duckdb::LogicalType& from, const duckdb::LogicalType& to);

}  // namespace cubit::sql
