#pragma once

#include <span>
#include <vector>

#include "sql/parameter.hpp"
#include "sql/result.hpp"

namespace cubit {
struct Text;
}

namespace cubit::sql {

class Database;

/// What a statement takes and gives.
struct Description {
  std::vector<ResultColumn> columns;

  /// "$1", "$2", ..., each with the type that its place needs; VARCHAR where any will do.
  std::vector<ResultColumn> parameters;
};

/// Binds a statement as Statement does, and throws as it does, but needs no values for its parameters.
/// One of `known` that is NULL only states its type; if that is VARCHAR, or it is missing, its place decides.
Description describe_statement(Database& database, const Text& sql, std::span<const Parameter> known);

}  // namespace cubit::sql
