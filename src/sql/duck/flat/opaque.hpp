#pragma once

#include <string>

#include "sql/duck/plan.hpp"

/// The parts of a plan that the Flattener does not look into.
namespace cubit::sql {

/// Whether the Flattener can restate `node` in terms of its children.
bool is_transparent(const duckdb::LogicalOperator& node);

/// What keeps `node`, which is not transparent, from being restated, as a clause for users.
std::string why_opaque(const duckdb::LogicalOperator& node);

/// Throws Obstacle unless `rows` can be run apart from its statement, and again, with the same outcome.
/// If `correlated`, it is run under its own join, which feeds it the outer query's values.
void require_detachable(duckdb::LogicalOperator& rows, bool correlated, const CommonTables& common_tables);

}  // namespace cubit::sql
