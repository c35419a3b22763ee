#pragma once

#include <map>
#include <set>
#include <vector>

#include "sql/aggregation.hpp"
#include "sql/duck/flat/site.hpp"
#include "sql/duck/flat/translator.hpp"
#include "sql/duck/plan.hpp"

namespace cubit::sql {

/// LEFT JOINs whose optional side is to be one opaque relation.
using SealedJoins = std::set<const duckdb::LogicalOperator*>;

/// An obstacle that goes away if `join` is sealed.
struct UnsealedJoin : Obstacle {
  explicit UnsealedJoin(const duckdb::LogicalOperator& node);

  const duckdb::LogicalOperator* join;
};

/// Restates a tree of tables, joins, filters and projections as relations and conjuncts over their columns.
/// Throws Obstacle for anything that it cannot restate exactly.
class Flattener {
 public:
  /// Adds the relations and filters of `input` to `flat`, and where they come from to `site`.
  /// The arguments must outlive this.
  Flattener(Translator& translator, const CommonTables& common_tables, duckdb::LogicalOperator& input,
            Aggregation& flat, Site& site, SealedJoins sealed = {});

  /// An expression over the columns of `input`.
  ExprPtr translate(const duckdb::Expression& expression) { return translate(expression, kOutermostScope); }

 private:
  /// Each reference to a WITH clause is a use of its tables of its own, under the same table indexes.
  using Scope = std::size_t;
  static constexpr Scope kOutermostScope = 0;

  /// A node that defines columns: a relation, the outer query, a projection or a reference to a WITH clause.
  struct Source {
    duckdb::LogicalOperator* node;
    Scope scope;
    duckdb::vector<duckdb::ColumnBinding> bindings;
    int relation = -1;
    Scope definition_scope = 0;  ///< Of a reference.

    /// The LEFT JOIN above it that may turn its columns into NULLs.
    const duckdb::LogicalOperator* optional_in = nullptr;
  };

  const duckdb::LogicalOperator* barrier_of(duckdb::LogicalOperator& node);

  void add(duckdb::LogicalOperator& node, Scope scope);
  void add_relation(duckdb::LogicalOperator& rows, Scope scope, Relation relation);
  void add_opaque(duckdb::LogicalOperator& rows, Scope scope, std::string why, bool correlated = false);
  void add_outer_query(duckdb::LogicalOperator& node, Scope scope);
  void add_reference(duckdb::LogicalOperator& node, Scope scope);
  void add_join(duckdb::LogicalJoin& join, Scope scope);
  void add_outer_join(duckdb::LogicalJoin& join, Scope scope);
  void add_subquery_join(duckdb::LogicalComparisonJoin& join, Scope scope);
  void add_conditions(duckdb::LogicalJoin& join, Scope scope);
  void add_filter(const ExprPtr& condition);

  ExprPtr translate(const duckdb::Expression& expression, Scope scope);
  ExprPtr resolve(duckdb::ColumnBinding binding, const duckdb::Expression& reference, Scope scope);
  ExprPtr column_of(const Source& source, std::size_t position, const duckdb::Expression& reference);

  Translator& translator_;
  const CommonTables& common_tables_;
  Aggregation& flat_;
  Site& site_;
  SealedJoins sealed_;
  std::vector<Source> sources_;
  std::map<const duckdb::LogicalOperator*, const duckdb::LogicalOperator*> barriers_;
  Scope last_scope_ = kOutermostScope;
};

}  // namespace cubit::sql
