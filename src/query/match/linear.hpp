#pragma once

#include <functional>
#include <optional>

#include "query/match/resolver.hpp"

namespace cubit::query {

/// Gives the states of the measure that `node` is, if the cube stores one.
using FindVariable = std::function<std::optional<Linear::Variable>(const sql::Expr& node)>;

/// Proves that `expr` is linear in stored measures, by arithmetic that loses nothing but, for DOUBLEs, last
/// digits.
std::optional<Linear> as_linear(const sql::Expr& expr, const Resolver& resolver,
                                const FindVariable& find_variable);

}  // namespace cubit::query
