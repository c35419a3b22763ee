#pragma once

#include <optional>

#include "sql/duck/duckdb.hpp"

namespace cubit::sql {

/// The quantile that DuckDB took out of the arguments of `call` while binding it. Nothing if `call` asks for
/// none, for several, or for one counted from the top.
std::optional<double> quantile_of(const duckdb::BoundAggregateExpression& call);

}  // namespace cubit::sql
