#pragma once

#include <functional>
#include <optional>

#include "sql/expr.hpp"

namespace cubit::sql {

/// Gives the text for a node and all below it, or nothing to leave that node to `describe`.
using Respelling = std::function<std::optional<std::string>(const Expr&)>;

std::string describe(const Expr& expr, std::span<const std::string> relations, const Respelling& respell);

}  // namespace cubit::sql
