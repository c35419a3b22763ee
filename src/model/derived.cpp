#include "model/derived.hpp"

#include <algorithm>

namespace cubit {

BoundExpr renumbered(BoundExpr expr, std::span<const int> numbers) {
  for (BoundColumn& column : expr.columns) {
    column.node = numbers[column.node];
  }
  return expr;
}

BoundCube copy_cube(const BoundCube& cube, const DerivedTable& derived) {
  const ModelNode& lookup = cube.model.nodes[derived.node];
  const std::vector<int> as_fact(cube.model.nodes.size(), 0);
  BoundCube copy{
      .name = cube.name,
      .model = {.nodes = {{.table = lookup.table, .alias = lookup.alias, .meaning = lookup.meaning}}},
      .cuboids = {{}}};
  const auto add = [&](const BoundExpr& expr) {
    const auto same = [&](const Dimension& dimension) { return dimension.expr.meaning == expr.meaning; };
    if (std::ranges::none_of(copy.dimensions, same)) {
      copy.cuboids.front().push_back(copy.dimensions.size());
      copy.dimensions.push_back({expr.sql, renumbered(expr, as_fact)});
    }
  };
  for (const JoinKey& key : lookup.keys) {
    add(key.primary);
    copy.model.filter.push_back({.sql = '(' + key.primary.sql + ") IS NOT NULL"});
  }
  for (const Dimension& column : derived.columns) {
    add(column.expr);
  }
  return copy;
}

}  // namespace cubit
