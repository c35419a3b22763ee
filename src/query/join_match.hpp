#pragma once

#include <string>
#include <variant>
#include <vector>

#include "query/match.hpp"

namespace cubit::query {

/// A query's tables, recognised as a model's fact table and some of its joins.
struct JoinMatch {
  std::vector<int> nodes;             ///< For each relation.
  std::vector<std::string> meanings;  ///< For each relation.

  /// The conjuncts of WHERE that are not join keys.
  std::vector<const sql::Expr*> filters;
};

/// Any subset of the joins will do, as inner or left joins: a cube keeps every fact row exactly once.
std::variant<JoinMatch, Miss> match_joins(const sql::Aggregation& aggregation, const BoundModel& model);

}  // namespace cubit::query
