#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "query/match/joins.hpp"
#include "query/matched.hpp"

namespace cubit::query {

/// Restates a query's expressions in a cube's dimensions, and keeps the reasons why some cannot be.
class Resolver {
 public:
  /// The arguments must outlive it.
  Resolver(const sql::Aggregation& aggregation, const BoundCube& cube, const JoinMatch& joins);

  std::string meaning(const sql::Expr& expr) const { return meaning_of(expr, joins_.meanings); }
  std::string describe(const sql::Expr& expr) const;

  /// Nothing if `expr` reads a column that cells do not give.
  std::optional<CellExpr> try_resolve(const sql::Expr& expr) const;

  /// Notes a miss for each such column. `use` completes "the query ... column".
  CellExpr require(const sql::Expr& expr, std::string_view use);

  /// `remedy` is empty if no change to the cube would help.
  void miss(std::string reason, std::string remedy);

  /// Notes that what `expr` reads of lookups is not in the cube.
  void note_strays(const sql::Expr& expr);

  /// All that was noted, if anything was.
  std::optional<Miss> misses() const;

  /// The lookups with a column that was missed, which might do as outside relations.
  const std::set<int>& stray_relations() const { return stray_relations_; }

 private:
  using Strays = std::vector<const sql::Expr*>;

  /// `own` is the relation whose LEFT JOIN conditions are being resolved, and so do not apply; or -1.
  void resolve(const sql::Expr& expr, int own, CellExpr& cell, Strays& strays) const;
  void resolve_blanked(const sql::Expr& column, int own, CellExpr& cell, Strays& strays) const;
  std::optional<Leaf> find_leaf(const sql::Expr& node, const std::string& meaning) const;
  std::optional<Leaf> find_through_keys(const sql::Expr& node, const std::string& meaning) const;
  std::optional<Leaf> find_by_day(const sql::Expr& node) const;
  bool may_be_leaf(const sql::Expr& node) const;
  void note_strays(const Strays& strays);

  const sql::Aggregation& aggregation_;
  const BoundCube& cube_;
  const JoinMatch& joins_;
  std::vector<std::string> reasons_;
  std::vector<std::string> remedies_;
  std::set<int> stray_relations_;
};

}  // namespace cubit::query
