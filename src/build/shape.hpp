#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "measure/recipes.hpp"
#include "model/bound.hpp"

namespace cubit::build {

/// Indexes of dimensions, in key order.
using CuboidKey = std::vector<std::uint32_t>;

/// What a complete segment of a cube holds.
struct Shape {
  explicit Shape(const BoundCube& cube);

  /// The meanings of the cube's dimensions, then of a matched flag for each join.
  std::vector<std::string> dimensions;

  /// Each ends with all the flags.
  std::vector<CuboidKey> cuboids;

  std::vector<StateSpec> states;

  /// The distinct expressions that measures read.
  std::vector<const BoundExpr*> arguments;

  /// The distinct columns that are made from `arguments`, their types, and which of them each state takes.
  std::vector<InputForm> inputs;
  std::vector<Type> input_types;
  std::vector<std::optional<std::size_t>> state_inputs;

 private:
  void add_measure(const Measure& measure);
};

}  // namespace cubit::build
