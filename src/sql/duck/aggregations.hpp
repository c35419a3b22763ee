#pragma once

#include "sql/aggregation.hpp"
#include "sql/duck/flattener.hpp"

namespace cubit::sql {

/// Throws Obstacle.
AggregateCall call_of(const duckdb::BoundAggregateExpression& call, Flattener& input);

/// `node` is a GROUP BY or a DISTINCT.
Aggregation aggregation_of(duckdb::LogicalOperator& node, Translator& translator,
                           const CommonTables& common_tables);

}  // namespace cubit::sql
