#pragma once

#include <set>
#include <string>
#include <vector>

#include "query/match.hpp"

namespace cubit::query {

/// A query's relations, sorted into a model's tables and those outside it.
struct JoinMatch {
  static constexpr int kOutside = -1;

  struct Relation {
    int node = kOutside;

    /// Of a LEFT JOIN, beyond its keys. Where one is not true, the relation's columns are NULL.
    std::vector<const sql::Expr*> conditions;
  };
  std::vector<Relation> relations;

  /// For each relation, that of its node; but one that is like no other if its columns are not the node's.
  std::vector<std::string> meanings;

  /// The conjuncts of WHERE that are not the keys of a matched join.
  std::vector<const sql::Expr*> filters;
};

/// Matches what joins it can, taking relation `fact` as the model's fact table and leaving `kept_out`
/// outside. Any subset of the model's joins will do, as inner or left joins: a cube keeps every fact row
/// exactly once.
JoinMatch match_joins(const sql::Aggregation& aggregation, const BoundModel& model, int fact,
                      const std::set<int>& kept_out);

}  // namespace cubit::query
