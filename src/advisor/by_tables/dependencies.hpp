#pragma once

#include "advisor/design/design.hpp"
#include "advisor/design/profiler.hpp"

namespace cubit::advisor {

/// Gives `design` the joints and hierarchies that a sample of the rows shows among its dimensions, and a cap
/// if they leave many cuboids. `cube` is the design, bound.
void add_dependencies(Profiler& profiler, const BoundCube& cube, CubeDesign& design);

}  // namespace cubit::advisor
