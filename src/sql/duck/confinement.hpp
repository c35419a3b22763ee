#pragma once

#include "sql/duck/duckdb.hpp"

/// Keeps users' SQL to the project's tables. Both functions throw DuckDB's exceptions, as binding does.
namespace cubit::sql {

/// For the binder to call on each name that it resolves. Looking at the finished plan would be too late:
/// binding a reader already opens its file.
void refuse_unless_harmless(duckdb::CatalogEntry& entry);

/// A stand-in has a `rowid`, but the rows that it stands for do not.
void refuse_row_ids(duckdb::LogicalOperator& plan);

}  // namespace cubit::sql
