#pragma once

#include <set>
#include <span>
#include <string>

#include "model/bound.hpp"

namespace cubit::build {

/// Writes the pieces of the SELECTs by which a build reads a model's tables.
class ModelSql {
 public:
  /// `rows[node]` selects the raw rows of that node's table.
  ModelSql(const BoundModel& model, std::span<const std::string> rows)
      : model_(model), rows_(rows.begin(), rows.end()) {}

  /// The lookup joined to the fact table through which `node` is reached; 0 for the fact table.
  int branch_of(int node) const;

  /// The one branch that holds all the columns of `expr`, or else 0.
  int branch_of(const BoundExpr& expr) const;

  /// `select` under the alias of `node`.
  std::string table(int node, const std::string& select) const;
  const std::string& rows(int node) const { return rows_[node]; }

  /// LEFT JOINs of `nodes` and of those between them and `root`.
  std::string left_joins(int root, std::set<int> nodes) const;

  /// True where a LEFT JOIN found a row of `node`.
  std::string matched(int node) const;
  std::string column(const BoundColumn& column) const;

  /// "key, key" and "key IS NOT NULL AND ...": a NULL key matches nothing, however often it occurs.
  std::pair<std::string, std::string> primary_key(int node) const;

  /// One side of a join key, with the floating-point values that are equal in SQL made equal in bits.
  static std::string key(const BoundExpr& side);

 private:
  const BoundModel& model_;
  std::vector<std::string> rows_;
};

}  // namespace cubit::build
