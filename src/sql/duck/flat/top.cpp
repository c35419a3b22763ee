#include "sql/duck/flat/top.hpp"

namespace cubit::sql {
namespace {

using Tops = std::map<const duckdb::LogicalOperator*, Top>;

const duckdb::ColumnBinding* binding_of(const duckdb::Expression& expression) {
  return expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF
             ? &expression.Cast<duckdb::BoundColumnRefExpression>().binding
             : nullptr;
}

/// LIMIT plus OFFSET, or 0 if that is not a constant.
std::size_t rows_read_by(const duckdb::LogicalLimit& limit) {
  using duckdb::LimitNodeType;
  const LimitNodeType offset = limit.offset_val.Type();
  if (limit.limit_val.Type() != LimitNodeType::CONSTANT_VALUE ||
      (offset != LimitNodeType::UNSET && offset != LimitNodeType::CONSTANT_VALUE)) {
    return 0;
  }
  return limit.limit_val.GetConstantValue() +
         (offset == LimitNodeType::UNSET ? 0 : limit.offset_val.GetConstantValue());
}

void add_top(const duckdb::LogicalLimit& limit, Tops& tops) {
  const duckdb::LogicalOperator* node = limit.children[0].get();
  while (node->type == OperatorType::LOGICAL_PROJECTION) {
    node = node->children[0].get();
  }
  const std::size_t rows = rows_read_by(limit);
  if (rows == 0 || node->type != OperatorType::LOGICAL_ORDER_BY) {
    return;
  }
  const duckdb::BoundOrderByNode& key = node->Cast<duckdb::LogicalOrder>().orders.front();
  const duckdb::ColumnBinding* column = binding_of(*key.expression);
  for (node = node->children[0].get(); column != nullptr && node->type == OperatorType::LOGICAL_PROJECTION;
       node = node->children[0].get()) {
    column = binding_of(*node->expressions[column->column_index]);
  }
  if (column != nullptr && node->type == OperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY &&
      column->table_index == node->Cast<duckdb::LogicalAggregate>().aggregate_index) {
    tops[node] = {.call = column->column_index,
                  .descending = key.type == duckdb::OrderType::DESCENDING,
                  .nulls_first = key.null_order == duckdb::OrderByNullType::NULLS_FIRST,
                  .rows = rows};
  }
}

void add_tops(const duckdb::LogicalOperator& node, Tops& tops) {
  if (node.type == OperatorType::LOGICAL_LIMIT) {
    add_top(node.Cast<duckdb::LogicalLimit>(), tops);
  }
  for (const PlanPtr& child : node.children) {
    add_tops(*child, tops);
  }
}

}  // namespace

Tops tops_of(duckdb::LogicalOperator& plan) {
  Tops tops;
  add_tops(plan, tops);
  return tops;
}

}  // namespace cubit::sql
