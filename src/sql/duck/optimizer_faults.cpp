#include "sql/duck/optimizer_faults.hpp"

#include <algorithm>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/expression/bound_case_expression.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_distinct.hpp>

#include "sql/duck/plan.hpp"

namespace cubit::sql {
namespace {

/// DuckDB 1.4 turns a comparison of date_trunc(unit, column) into one of the column, and gets <= and NULL
/// wrong. It leaves date_trunc(unit, coalesce(column)) alone.
class TruncationShield final : public duckdb::LogicalOperatorVisitor {
 protected:
  ExpressionPtr VisitReplace(duckdb::BoundFunctionExpression& call, ExpressionPtr* /*slot*/) override {
    if (call.function.name == "date_trunc" || call.function.name == "datetrunc") {
      ExpressionPtr& time = call.children.back();
      auto shield = duckdb::make_uniq<duckdb::BoundOperatorExpression>(
          duckdb::ExpressionType::OPERATOR_COALESCE, time->return_type);
      shield->children.push_back(std::move(time));
      time = std::move(shield);
    }
    return nullptr;
  }
};

/// DuckDB 1.4 hands `column IS DISTINCT FROM constant OR ...` to scans that take it for <>, and so skip rows
/// whose column is NULL throughout. It leaves a CASE alone.
class DistinctnessShield final : public duckdb::LogicalOperatorVisitor {
 protected:
  ExpressionPtr VisitReplace(duckdb::BoundComparisonExpression& test, ExpressionPtr* slot) override {
    const bool is_null_safe = test.type == duckdb::ExpressionType::COMPARE_DISTINCT_FROM ||
                              test.type == duckdb::ExpressionType::COMPARE_NOT_DISTINCT_FROM;
    if (!is_null_safe || test.left->IsFoldable() == test.right->IsFoldable()) {
      return nullptr;
    }
    VisitExpressionChildren(test);
    const auto constant = [](bool value) {
      return duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value::BOOLEAN(value));
    };
    return duckdb::make_uniq<duckdb::BoundCaseExpression>(std::move(*slot), constant(true), constant(false));
  }
};

/// Whether a filter on the rows of `node`, on its way down, would pass an operator that picks some rows of
/// many.
bool picks_rows(const duckdb::LogicalOperator& node) {
  switch (node.type) {
    case OperatorType::LOGICAL_LIMIT:
    case OperatorType::LOGICAL_TOP_N:
      return true;
    case OperatorType::LOGICAL_DISTINCT:
      return node.Cast<duckdb::LogicalDistinct>().distinct_type == duckdb::DistinctType::DISTINCT_ON ||
             picks_rows(*node.children.front());
    case OperatorType::LOGICAL_COMPARISON_JOIN:
    case OperatorType::LOGICAL_CROSS_PRODUCT:
      return picks_rows(*node.children.front());
    default:
      return std::ranges::any_of(node.children, [](const PlanPtr& child) { return picks_rows(*child); });
  }
}

/// DuckDB 1.4 has a join tell the scans on its left which keys it has, also those beneath a LIMIT or a
/// DISTINCT ON, which then picks from the wrong rows.
void drop_wrong_join_filters(duckdb::OptimizerExtensionInput& input, PlanPtr& node) {
  if (node->type == OperatorType::LOGICAL_COMPARISON_JOIN && picks_rows(*node)) {
    node->Cast<duckdb::LogicalComparisonJoin>().filter_pushdown.reset();
  }
  for (PlanPtr& child : node->children) {
    drop_wrong_join_filters(input, child);
  }
}

}  // namespace

bool optimizer_lost_a_column(const UserError& error) {
  return std::string_view(error.what())
      .starts_with("The SQL engine failed on this statement: Failed to bind column reference");
}

void hide_statistics(duckdb::LogicalOperator& plan) {
  if (plan.type == OperatorType::LOGICAL_GET) {
    plan.Cast<duckdb::LogicalGet>().function.statistics = nullptr;
  }
  for (const PlanPtr& child : plan.children) {
    hide_statistics(*child);
  }
}

void mend_optimizer(duckdb::DatabaseInstance& instance) {
  instance.config.optimizer_extensions.emplace_back().optimize_function = drop_wrong_join_filters;
}

void avoid_optimizer_faults(duckdb::LogicalOperator& plan) {
  TruncationShield().VisitOperator(plan);
  DistinctnessShield().VisitOperator(plan);
}

}  // namespace cubit::sql
