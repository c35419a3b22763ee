#include "sql/duck/optimizer_faults.hpp"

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

}  // namespace

void avoid_optimizer_faults(duckdb::LogicalOperator& plan) { TruncationShield().VisitOperator(plan); }

}  // namespace cubit::sql
