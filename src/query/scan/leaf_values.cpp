#include "query/scan/leaf_values.hpp"

namespace cubit::query {

const Column& LeafValues::dimension(std::size_t index) {
  const auto known = dimensions_.find(index);
  return known != dimensions_.end() ? known->second : dimensions_[index] = decode_(index);
}

const Column& LeafValues::value_of(const Leaf& leaf) {
  const Column* values = nullptr;
  if (leaf.table == nullptr) {
    values = &dimension(leaf.dimension);
  } else {
    std::vector<const Column*> keys;
    for (const std::uint16_t host : leaf.table->hosts) {
      keys.push_back(&dimension(host));
    }
    values = &computed_.emplace_back(context_.copies(*leaf.table).find(keys, *leaf.derived));
  }
  if (!leaf.conditions) {
    return *values;
  }
  Column& blanked = computed_.emplace_back(values->type());
  blanked.append_views(*values, Rows::range(0, rows_));
  for (const CellExpr& condition : *leaf.conditions) {
    const std::span<const std::int64_t> truths = evaluate(condition, *condition.expr).values<std::int64_t>();
    for (std::size_t row = 0; row < rows_; ++row) {
      if (truths[row] == 0) {
        blanked.set_null(row);
      }
    }
  }
  return blanked;
}

void LeafValues::add_inputs(const CellExpr& expr, std::vector<sql::Input>& inputs) {
  for (const Leaf& leaf : expr.leaves) {
    if (std::ranges::count(inputs, leaf.node, &sql::Input::node) == 0) {
      inputs.push_back({leaf.node, &value_of(leaf)});
    }
  }
}

const Column& LeafValues::evaluate(const CellExpr& expr, const sql::Expr& node) {
  if (const Leaf* leaf = expr.find_leaf(node)) {
    return value_of(*leaf);
  }
  std::vector<sql::Input> inputs;
  add_inputs(expr, inputs);
  return computed_.emplace_back(context_.evaluator.evaluate(node, inputs, rows_));
}

std::string leaves_identity(const CellExpr& expr, const ScanContext& context) {
  std::string identity;
  for (const Leaf& leaf : expr.leaves) {
    if (leaf.table != nullptr) {
      identity += ' ' + leaf.derived->meaning + ' ' + context.copies(*leaf.table).identity();
    }
    for (std::size_t i = 0; leaf.conditions && i < leaf.conditions->size(); ++i) {
      const CellExpr& condition = (*leaf.conditions)[i];
      identity += " if (" + meaning_of(*condition.expr, context.match.relations) +
                  leaves_identity(condition, context) + ')';
    }
    identity += ';';
  }
  return identity;
}

}  // namespace cubit::query
