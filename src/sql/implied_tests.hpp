#pragma once

#include "sql/expr.hpp"

namespace cubit::sql {

/// The plain comparisons within an AND or an OR that must be true for it to be; none for anything else.
std::vector<ExprPtr> implied_tests(const Expr& condition);

}  // namespace cubit::sql
