#pragma once

#include <string_view>

#include "sql/duck/duckdb.hpp"

/// Refuses statements on which DuckDB's parser, binder or optimizer would spend time or memory out of all
/// proportion, where nothing can interrupt them. Each check throws UserError(kLimitExceeded).
namespace cubit::sql {

/// Before parsing.
void check_text_limits(std::string_view sql);

/// Casting deeply nested JSON to a VARIANT overflows the stack. `sql` is the text of `select`.
void refuse_variants(const std::string& sql, duckdb::SelectStatement& select);

/// Views, macros and aliases that use one another twice grow exponentially as they are bound. The
/// statement's own text accounts for at most one name a byte.
void check_names_bound(std::size_t count, std::size_t text_bytes);

/// Before optimizing.
void check_plan_limits(duckdb::LogicalOperator& plan);

}  // namespace cubit::sql
