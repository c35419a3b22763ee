#include "build/shape.hpp"

#include "storage/segment.hpp"

namespace cubit::build {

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
    add_measure(measure);
  }
}

void Shape::add_measure(const Measure& measure) {
  auto [form, specs] = storage_of(measure);
  if (specs.empty()) {
    return;
  }
  for (std::size_t& index : form.arguments) {
    const BoundExpr& argument = measure.arguments[index];
    index = std::ranges::find(arguments, argument.meaning, &BoundExpr::meaning) - arguments.begin();
    if (index == arguments.size()) {
      arguments.push_back(&argument);
    }
  }
  const std::size_t input = std::ranges::find(inputs, form) - inputs.begin();
  if (input == inputs.size()) {
    const Type plain = form.tuple ? Type{TypeId::kBlob} : arguments[form.arguments.front()]->type;
    input_types.push_back(form.numbered ? Type{TypeId::kBigInt} : plain);
    inputs.push_back(std::move(form));
  }
  for (StateSpec& state : specs) {
    if (std::ranges::find(states, state) == states.end()) {
      states.push_back(std::move(state));
      state_inputs.emplace_back(input);
    }
  }
}

}  // namespace cubit::build
