#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "measure/recipes.hpp"
#include "query/match.hpp"

namespace cubit::query {

struct CellExpr;

/// A node of a query's expression whose value a cell gives.
struct Leaf {
  const sql::Expr* node;

  /// It is this dimension, unless it is a derived column.
  std::size_t dimension = 0;
  const DerivedTable* table = nullptr;
  const BoundExpr* derived = nullptr;

  /// The conditions of its LEFT JOIN beyond the keys: it is NULL where one is not true.
  std::shared_ptr<const std::vector<CellExpr>> conditions;
};

/// An expression that has one value for all rows of a cell; or, if it reads a relation outside the model,
/// for each row of that which is joined to the cell.
struct CellExpr {
  const sql::Expr* expr = nullptr;
  std::vector<Leaf> leaves;
  std::uint64_t dimensions = 0;  ///< A bit for each that it depends on.
  bool outside = false;

  /// The dimension, if it depends on that alone.
  std::optional<std::size_t> only_dimension() const {
    return std::has_single_bit(dimensions) && !outside
               ? std::optional<std::size_t>(std::countr_zero(dimensions))
               : std::nullopt;
  }

  const Leaf* find_leaf(const sql::Expr& node) const {
    const auto found = std::ranges::find(leaves, &node, &Leaf::node);
    return found == leaves.end() ? nullptr : &*found;
  }

  /// Whether `node` is a dimension just as it is stored.
  bool is_dimension(const sql::Expr& node) const {
    const Leaf* leaf = find_leaf(node);
    return leaf != nullptr && leaf->table == nullptr && !leaf->conditions;
  }
};

/// An expression that is a * x + b * y + ... + c, where x, y, ... are stored measures and a, b, ... c depend
/// only on the cell. Its sum follows from theirs.
struct Linear {
  struct Variable {
    std::vector<const sql::Expr*> nodes;
    std::size_t nulls;               ///< Indexes into Match::states.
    std::optional<std::size_t> sum;  ///< None where only values are counted.
  };

  const sql::Expr* expr;
  std::vector<Variable> variables;
  std::vector<CellExpr> operands;  ///< Its largest parts without a variable.
};

/// What some cells give to an aggregate call. Those are the cells where all of `when` and none of `unless` is
/// true: a FILTER clause narrows them, and each branch of a CASE is a term.
struct Term {
  std::vector<CellExpr> when;
  std::vector<CellExpr> unless;

  /// Stored states, as indexes into Match::states; unless it has one of the other two.
  std::vector<std::size_t> states;

  /// A value that counts as often as its cell has rows.
  std::optional<CellExpr> value;
  std::optional<Linear> linear;
};

/// How one aggregate call is computed from cells.
struct MatchedCall {
  /// Whether merging the stored states of all cells is all it takes.
  bool is_plain() const {
    return terms.size() == 1 && conditions.empty() && terms.front().when.empty() &&
           terms.front().unless.empty() && !terms.front().value && !terms.front().linear;
  }

  const sql::AggregateCall* call;
  Recipe recipe;  ///< Without a function if it counts rows.
  std::vector<Term> terms;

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
  /// Calls `visit` for each expression that the calls read.
  void for_each_operand(const std::function<void(const CellExpr&)>& visit) const;

  const BoundCube* cube;
  const sql::Aggregation* aggregation;

  /// The meaning of each relation of the query.
  std::vector<std::string> relations;
  std::vector<MatchedJoin> joins;

  /// The relations that are joined to the cells after the scan, and the conjuncts of their `on`.
  std::vector<int> outside;
  std::vector<CellExpr> outside_conditions;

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
