#include "query/finish/cell_rows.hpp"

#include <numeric>

namespace cubit::query {

RowList numbers_below(std::size_t end) {
  RowList numbers(end);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

RowList pick(const RowList& list, const RowList& positions) {
  RowList picked(positions.size());
  gather(list.data(), Rows::list(positions), picked.data());
  return picked;
}

RowList CellRows::cells_of(Rows rows) const {
  RowList cells(rows.size());
  rows.for_each(
      [&](std::size_t i, std::size_t row) { cells[i] = joined_cells_ ? (*joined_cells_)[row] : row; });
  return cells;
}

RowList CellRows::key_ids(std::size_t key, Rows rows) const {
  RowList ids = cells_of(rows);
  if (!ids.empty()) {
    simd::kernels().look_up(cells_.ids[key].data(), ids.data(), ids.size(), ids.data());
  }
  return ids;
}

LeafValues CellRows::leaf_values(Rows rows) const {
  return {context_, rows.size(), [this, rows](std::size_t dimension) {
            const std::size_t key = grouping_.key_of(dimension);
            return rows.size() == 0 ? Column(context_.match.cube->dimensions[dimension].expr.type)
                                    : domains_[key].decode(Rows::list(key_ids(key, rows)));
          }};
}

Column CellRows::evaluate(const CellExpr& expr, Rows rows) const {
  if (rows.size() == 0) {
    return Column(expr.expr->type);
  }
  if (expr.outside) {
    return joined_values_.at(expr.expr).take(rows);
  }
  if (expr.only_dimension()) {
    const std::size_t key = grouping_.key_of(expr);
    if (!joined_cells_ && rows.is_range()) {
      return domains_[key].decode(Rows::list(cells_.ids[key]).slice(rows[0], rows.size()));
    }
    return domains_[key].decode(Rows::list(key_ids(key, rows)));
  }
  return leaf_values(rows).evaluate(expr, *expr.expr).take(Rows::range(0, rows.size()));
}

RowList CellRows::positions_where(const CellExpr& test, const RowList& rows, bool is_true) const {
  const Column truths = evaluate(test, Rows::list(rows));
  RowList positions(rows.size());
  positions.resize(simd::kernels().find_outliers(truths.values<std::int64_t>().data(), truths.size(),
                                                 is_true ? 0 : 1, 0, positions.data()));
  return positions;
}

RowList CellRows::value_ids(const CellExpr& expr, const RowList& rows) const {
  return expr.only_dimension() && expr.expr->type.layout() != Layout::kDouble
             ? key_ids(grouping_.key_of(expr), Rows::list(rows))
             : rank_values(evaluate(expr, Rows::list(rows)), Equality::kSql).ranks;
}

void CellRows::join(Control& control) {
  const Match& match = context_.match;
  LeafValues values = leaf_values(Rows::range(0, cells_.size));
  std::vector<sql::Input> inputs;
  std::vector<const sql::Expr*> filters;
  std::vector<const sql::Expr*> outputs;
  const auto take = [&](const CellExpr& expr, std::vector<const sql::Expr*>& list) {
    if (expr.outside && std::ranges::count(list, expr.expr) == 0) {
      values.add_inputs(expr, inputs);
      list.push_back(expr.expr);
    }
  };
  for (const CellExpr& condition : match.outside_conditions) {
    values.add_inputs(condition, inputs);
  }
  for (const CellExpr& filter : match.filters) {
    take(filter, filters);
  }
  for (const std::size_t group : grouping_.groups) {
    take(match.groups[group], outputs);
  }
  match.for_each_operand([&](const CellExpr& operand) { take(operand, outputs); });

  sql::JoinedRows joined = context_.evaluator.join(*match.aggregation, inputs, cells_.size, match.outside,
                                                   filters, outputs, control);
  joined_cells_ = std::move(joined.input_rows);
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    joined_values_[outputs[output]] = std::move(joined.outputs[output]);
  }
}

RowList CellRows::join_and_filter(Control& control) {
  if (!context_.match.outside.empty()) {
    join(control);
  }
  RowList rows = numbers_below(joined_cells_ ? joined_cells_->size() : cells_.size);
  for (const CellExpr& filter : context_.match.filters) {
    if (!filter.only_dimension() && !filter.outside) {
      rows = pick(rows, positions_where(filter, rows));
    }
  }
  return rows;
}

}  // namespace cubit::query
