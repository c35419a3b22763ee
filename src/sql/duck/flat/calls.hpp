#pragma once

#include "sql/aggregation.hpp"
#include "sql/duck/flat/flattener.hpp"

namespace cubit::sql {

/// Its type differs from that of `call` if a cast has moved from the argument to the result. Throws Obstacle.
AggregateCall call_of(const duckdb::BoundAggregateExpression& call, Flattener& input);

}  // namespace cubit::sql
