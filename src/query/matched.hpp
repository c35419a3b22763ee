#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "measure/recipes.hpp"
#include "query/match.hpp"

namespace cubit::query {

/// A node of a query's expression that is one of the cube's dimensions.
struct DimensionUse {
  const sql::Expr* node;
  std::size_t dimension;
};

/// An expression that reads only dimensions, and so has one value for all rows of a cell.
struct CellExpr {
  const sql::Expr* expr = nullptr;
  std::vector<DimensionUse> uses;
  std::uint64_t dimensions = 0;  ///< A bit for each that it reads.

  /// The dimension, if it reads exactly one.
  std::optional<std::size_t> only_dimension() const {
    return std::has_single_bit(dimensions) ? std::optional(uses.front().dimension) : std::nullopt;
  }

  bool is_dimension(const sql::Expr& node) const {
    return std::ranges::find(uses, &node, &DimensionUse::node) != uses.end();
  }
};

/// How one aggregate call is computed from cells.
struct MatchedCall {
  const sql::AggregateCall* call;
  Recipe recipe;  ///< Without a function if it counts rows.
  std::optional<CellExpr> filter;

  /// For an aggregate of a stored measure: the recipe's states, as indexes into Match::states.
  std::vector<std::size_t> states;

  /// For an aggregate of dimensions, in which each cell counts as often as it has rows.
  std::optional<CellExpr> argument;

  /// For a function that takes conditions, as INTERSECT_COUNT does.
  std::vector<CellExpr> conditions;
};

/// A join of the model that the query has too.
struct MatchedJoin {
  int node;
  bool inner;
  std::string flag;  ///< The meaning of its matched flag.
};

struct Match {
  const BoundCube* cube;
  const sql::Aggregation* aggregation;

  /// The meaning of each relation of the query.
  std::vector<std::string> relations;
  std::vector<MatchedJoin> joins;

  /// Whether the query has the model's filter. If not, only segments from which that dropped nothing serve.
  bool has_model_filter = false;

  /// The query's other conjuncts.
  std::vector<CellExpr> filters;
  std::vector<CellExpr> groups;
  std::vector<MatchedCall> calls;

  /// The stored states that the calls need, the row count first, and a measure of the cube that has each.
  std::vector<StateSpec> states{1};
  std::vector<const Measure*> measures{nullptr};
};

}  // namespace cubit::query
