#pragma once

#include "sql/duck/duckdb.hpp"

/// Finds what can give another result on the same rows: the clock, the session, chance.
namespace cubit::sql {

bool varies_between_statements(const duckdb::BoundFunctionExpression& call);

/// Whether `entry` is a function of which some overload does. The binder may fold a call away.
bool may_vary(duckdb::CatalogEntry& entry);
bool may_vary(duckdb::LogicalOperator& plan);

}  // namespace cubit::sql
