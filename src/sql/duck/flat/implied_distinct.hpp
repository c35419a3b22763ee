#pragma once

#include <map>
#include <vector>

#include "sql/duck/duckdb.hpp"

namespace cubit::sql {

/// For a node whose repeated rows make no difference to its parent, the positions of the columns that the
/// parent reads.
using ImpliedDistincts = std::map<const duckdb::LogicalOperator*, std::vector<std::size_t>>;

/// The subqueries of IN and EXISTS, and the operands of UNION, EXCEPT and INTERSECT without ALL.
ImpliedDistincts implied_distincts_of(duckdb::LogicalOperator& plan);

}  // namespace cubit::sql
