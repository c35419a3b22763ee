#include "build/shape.hpp"

#include "base/error.hpp"
#include "build/builder.hpp"
#include "measure/functions.hpp"
#include "storage/segment.hpp"

namespace cubit::build {

void check_measure(const Measure& measure) {
  if (measure.arguments.empty() && measure.function == "count_star") {
    return;
  }
  const AggregateFunction* function = find_aggregate(measure.function);
  if (function == nullptr || measure.distinct || measure.arguments.size() != 1) {
    throw UserError(ErrorCode::kUnsupported,
                    "A cube cannot store {}. Its measures are SUM, COUNT, MIN, MAX and AVG of a column or an "
                    "expression; other aggregates run on the raw rows.",
                    measure.name);
  }
  if (const Type type = measure.arguments.front().type; !function->accepts(type)) {
    throw UserError(ErrorCode::kUnsupported,
                    "A cube cannot store {}: its argument is a {}. Cast it to a number.", measure.name,
                    type.name());
  }
}

Shape::Shape(const BoundCube& cube) : states(1), state_inputs(1) {
  for (const Dimension& dimension : cube.dimensions) {
    dimensions.push_back(dimension.expr.meaning);
  }
  for (const ModelNode& node : std::span(cube.model.nodes).subspan(1)) {
    dimensions.push_back(matched_meaning(node.meaning));
  }
  for (const Cuboid& cuboid : cube.cuboids) {
    CuboidKey& key = cuboids.emplace_back(cuboid.begin(), cuboid.end());
    for (std::size_t flag = cube.dimensions.size(); flag < dimensions.size(); ++flag) {
      key.push_back(flag);
    }
  }
  for (const Measure& measure : cube.measures) {
    check_measure(measure);
    if (measure.arguments.empty()) {
      continue;
    }
    const BoundExpr& argument = measure.arguments.front();
    const std::size_t input =
        std::ranges::find(inputs, argument.meaning, &BoundExpr::meaning) - inputs.begin();
    if (input == inputs.size()) {
      inputs.push_back(&argument);
    }
    for (const StateSpec& state : find_aggregate(measure.function)->states(argument.meaning, argument.type)) {
      if (std::ranges::find(states, state) == states.end()) {
        states.push_back(state);
        state_inputs.emplace_back(input);
      }
    }
  }
}

}  // namespace cubit::build
