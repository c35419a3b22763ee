#pragma once

#include "sql/duck/session.hpp"

namespace cubit::sql {

/// Where `select` aggregates the rows of a UNION ALL, makes it aggregate each branch first and then combine
/// the results, so that a cube can answer for a branch.
void aggregate_union_branches(duckdb::ClientContext& context, BoundSelect& select);

}  // namespace cubit::sql
