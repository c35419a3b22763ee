#pragma once

#include "sql/duck/duckdb.hpp"
#include "sql/variation.hpp"

/// Finds what can give another result on the same rows: the clock, the session, chance.
namespace cubit::sql {

bool varies_between_statements(const duckdb::BoundFunctionExpression& call);

/// Of a function, the most that any overload has. The binder may fold a call away.
Variation variation_of(duckdb::CatalogEntry& entry);
Variation variation_of(duckdb::LogicalOperator& plan);

}  // namespace cubit::sql
