#pragma once

#include <vector>

#include "sql/aggregation.hpp"
#include "sql/duck/plan.hpp"
#include "sql/duck/translator.hpp"

namespace cubit::sql {

/// Restates a tree of tables, joins, filters and projections as relations and conjuncts over their columns.
/// Throws Obstacle for anything that it cannot restate exactly.
class Flattener {
 public:
  /// Adds the relations and filters of `input` to `flat`. The arguments must outlive this.
  Flattener(Translator& translator, const CommonTables& common_tables, duckdb::LogicalOperator& input,
            Aggregation& flat);

  /// An expression over the columns of `input`.
  ExprPtr translate(const duckdb::Expression& expression) { return translate(expression, kOutermostScope); }

 private:
  /// Each reference to a WITH clause is a use of its tables of its own, under the same table indexes.
  using Scope = std::size_t;
  static constexpr Scope kOutermostScope = 0;

  /// A node that defines columns: a table, a projection or a reference to a WITH clause.
  struct Source {
    duckdb::LogicalOperator* node;
    duckdb::idx_t table_index;
    Scope scope;
    int relation = -1;             ///< Of a table.
    std::vector<ExprPtr> columns;  ///< Of a table: those used so far.
    Scope definition_scope = 0;    ///< Of a reference.
    bool null_extended = false;    ///< Whether a LEFT JOIN above it may turn its columns into NULLs.
  };

  void add(duckdb::LogicalOperator& node, Scope scope);
  void add_table(duckdb::LogicalOperator& node, Scope scope);
  void add_reference(duckdb::LogicalOperator& node, Scope scope);
  void add_join(duckdb::LogicalJoin& join, Scope scope);
  void add_conditions(duckdb::LogicalJoin& join, Scope scope);
  void add_filter(const ExprPtr& condition);

  ExprPtr translate(const duckdb::Expression& expression, Scope scope);
  ExprPtr resolve(duckdb::ColumnBinding binding, const duckdb::Expression& reference, Scope scope);

  Translator& translator_;
  const CommonTables& common_tables_;
  Aggregation& flat_;
  std::vector<Source> sources_;
  Scope last_scope_ = kOutermostScope;
};

}  // namespace cubit::sql
