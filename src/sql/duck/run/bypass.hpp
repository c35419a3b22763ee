#pragma once

#include <optional>
#include <vector>

#include "base/control.hpp"
#include "sql/duck/flat/site.hpp"
#include "sql/duck/plan.hpp"

namespace cubit::sql {

/// The rows of `plan` if it only projects, filters, orders and limits one answer, which is then used up.
/// Otherwise nothing, and nothing has changed. That is also the outcome when an expression fails: whether a
/// row ever reaches it is for DuckDB's optimizer to say.
std::optional<std::vector<Column>> run_bypass(duckdb::ClientContext& context, duckdb::LogicalOperator& plan,
                                              const CommonTables& common_tables, const Answers& answers,
                                              Control& control);

}  // namespace cubit::sql
