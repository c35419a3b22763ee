#include "engine/access/visibility.hpp"

#include <algorithm>

namespace cubit::engine {
namespace {

/// Each expression that the cube stores or derives.
std::vector<const BoundExpr*> expressions_of(const BoundCube& cube) {
  std::vector<const BoundExpr*> all;
  for (const Dimension& dimension : cube.dimensions) {
    all.push_back(&dimension.expr);
  }
  for (const DerivedTable& table : cube.derived) {
    std::ranges::transform(table.columns, std::back_inserter(all),
                           [](const Dimension& one) { return &one.expr; });
  }
  for (const Measure& measure : cube.measures) {
    std::ranges::transform(measure.arguments, std::back_inserter(all),
                           [](const BoundExpr& one) { return &one; });
  }
  return all;
}

bool is_under_rules(const Project& project, const Caller* caller) {
  return caller != nullptr && caller->has_rules(project.name());
}

bool sees_columns(const Project& project, const Caller& caller, const BoundModel& model,
                  const BoundExpr& expr) {
  return std::ranges::all_of(expr.columns, [&](const BoundColumn& column) {
    return caller.sees_column(project.name(), model.nodes[column.node].table, column.name);
  });
}

}  // namespace

bool sees_model(const Project& project, const Caller* caller, const Model& model) {
  if (!is_under_rules(project, caller)) {
    return true;
  }
  const auto sees_expression = [&](const BoundExpr& expr) {
    return sees_columns(project, *caller, model.bound, expr);
  };
  const auto sees_node = [&](const ModelNode& node) {
    return caller->sees_table(project.name(), node.table) &&
           std::ranges::all_of(node.keys, sees_expression, &JoinKey::foreign) &&
           std::ranges::all_of(node.keys, sees_expression, &JoinKey::primary);
  };
  const auto sees_fact_column = [&](const std::string& column) {
    return caller->sees_column(project.name(), model.tables.front()->name(), column);
  };
  return std::ranges::all_of(model.bound.nodes, sees_node) &&
         std::ranges::all_of(model.bound.filter, sees_expression) &&
         (!model.partitioning || std::ranges::all_of(model.partitioning->columns(), sees_fact_column));
}

bool sees_cube(const Project& project, const Caller* caller, const Cube& cube) {
  return !is_under_rules(project, caller) ||
         (sees_model(project, caller, *cube.model) &&
          std::ranges::all_of(expressions_of(cube.bound()), [&](const BoundExpr* expr) {
            return sees_columns(project, *caller, cube.model->bound, *expr);
          }));
}

bool sees_cube_named(const Project& project, const Caller* caller, std::string_view name) {
  const Cube* cube = project.find_cube(name);
  return cube != nullptr ? sees_cube(project, caller, *cube) : !is_under_rules(project, caller);
}

}  // namespace cubit::engine
