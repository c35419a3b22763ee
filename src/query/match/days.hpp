#pragma once

#include "sql/expr.hpp"

namespace cubit::query {

/// The operand of `node` that is a column of timestamps, if `node` has the same value for any time of a day:
/// it takes a part of the date, or tests whether a midnight has come. Else null.
sql::ExprPtr column_read_by_day(const sql::Expr& node);

/// CAST(CAST(column AS DATE) AS its own type), which can stand for the column there. It cannot be evaluated.
sql::ExprPtr start_of_day(const sql::ExprPtr& column);

}  // namespace cubit::query
