#include "query/use.hpp"

#include "query/matched.hpp"

namespace cubit::query {

bool picks_values(const sql::Expr& filter) {
  using Kind = sql::Expr::Kind;
  if (filter.kind == Kind::kOr) {
    return std::ranges::all_of(filter.arguments,
                               [](const sql::ExprPtr& part) { return picks_values(*part); });
  }
  return filter.kind == Kind::kIn || filter.kind == Kind::kIsNull ||
         (filter.kind == Kind::kCompare && (filter.name == "=" || filter.name == "is not distinct from"));
}

Use use_of(const Match& match) {
  Use use;
  const auto group_by = [&](const CellExpr& expr) { use.grouped |= expr.dimensions; };
  std::ranges::for_each(match.groups, group_by);
  std::ranges::for_each(match.outside_conditions, group_by);
  match.for_each_operand(group_by);
  for (const CellExpr& filter : match.filters) {
    if (filter.only_dimension()) {
      (picks_values(*filter.expr) ? use.equal : use.ranged) |= filter.dimensions;
    } else {
      group_by(filter);
    }
  }
  use.ranged &= ~use.equal;
  return use;
}

std::vector<Column> no_rows_of(const sql::Aggregation& aggregation) {
  std::vector<Column> columns;
  for (const sql::ExprPtr& group : aggregation.groups) {
    columns.emplace_back(group->type);
  }
  for (const sql::AggregateCall& call : aggregation.calls) {
    columns.emplace_back(call.type);
  }
  for (std::size_t count = 0; count < aggregation.grouping_functions.size(); ++count) {
    columns.emplace_back(Type{TypeId::kBigInt});
  }
  return columns;
}

}  // namespace cubit::query
