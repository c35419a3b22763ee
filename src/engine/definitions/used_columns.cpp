#include "engine/definitions/used_columns.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace cubit::engine {

std::vector<ColumnDefinition> used_columns(const Cube& cube, const Table& table) {
  std::set<std::string> names;
  const auto add = [&](const BoundExpr& expr) {
    for (const BoundColumn& column : expr.columns) {
      if (cube.model->tables[column.node] == &table) {
        names.insert(lower_case(column.name));
      }
    }
  };
  const BoundCube& bound = cube.bound();
  std::ranges::for_each(bound.model.filter, add);
  std::ranges::for_each(bound.dimensions, add, &Dimension::expr);
  for (const ModelNode& node : bound.model.nodes) {
    std::ranges::for_each(node.keys, add, &JoinKey::foreign);
    std::ranges::for_each(node.keys, add, &JoinKey::primary);
  }
  for (const Measure& measure : bound.measures) {
    std::ranges::for_each(measure.arguments, add);
  }
  for (const DerivedTable& derived : bound.derived) {
    std::ranges::for_each(derived.columns, add, &Dimension::expr);
  }
  std::vector<ColumnDefinition> columns;
  std::ranges::copy_if(
      table.schema.columns, std::back_inserter(columns),
      [&](const ColumnDefinition& column) { return names.contains(lower_case(column.name)); });
  return columns;
}

}  // namespace cubit::engine
