#include "sql/duck/flat/implied_distinct.hpp"

#include <algorithm>

#include "sql/duck/plan.hpp"

namespace cubit::sql {
namespace {

bool only_tests_its_right_side(const duckdb::LogicalOperator& node) {
  using duckdb::JoinType;
  const JoinType type = is_join(node) ? node.Cast<duckdb::LogicalJoin>().join_type : JoinType::INVALID;
  return type == JoinType::MARK || type == JoinType::SEMI || type == JoinType::ANTI;
}

bool drops_repeats(const duckdb::LogicalOperator& node) {
  return (node.type == OperatorType::LOGICAL_UNION || node.type == OperatorType::LOGICAL_EXCEPT ||
          node.type == OperatorType::LOGICAL_INTERSECT) &&
         !node.Cast<duckdb::LogicalSetOperation>().setop_all;
}

std::vector<std::size_t> columns_tested_by(duckdb::LogicalOperator& join) {
  const duckdb::vector<duckdb::ColumnBinding> bindings = join.children[1]->GetColumnBindings();
  std::vector<std::size_t> positions;
  visit_expressions(join, [&](const duckdb::Expression& expression) {
    if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF) {
      const std::size_t position =
          position_of(bindings, expression.Cast<duckdb::BoundColumnRefExpression>().binding);
      if (position < bindings.size() && std::ranges::count(positions, position) == 0) {
        positions.push_back(position);
      }
    }
  });
  return positions;
}

void add_distincts(duckdb::LogicalOperator& node, ImpliedDistincts& found) {
  if (only_tests_its_right_side(node)) {
    found[node.children[1].get()] = columns_tested_by(node);
  }
  for (const PlanPtr& child : node.children) {
    if (drops_repeats(node)) {
      found[child.get()] = all_columns_of(*child);
    }
    add_distincts(*child, found);
  }
}

}  // namespace

ImpliedDistincts implied_distincts_of(duckdb::LogicalOperator& plan) {
  ImpliedDistincts found;
  add_distincts(plan, found);
  return found;
}

}  // namespace cubit::sql
