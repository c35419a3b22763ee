#pragma once

#include <span>

#include "advisor/estimator.hpp"
#include "engine/planning/reports.hpp"

namespace cubit::engine {

std::vector<std::string> dimension_names(const BoundCube& cube, const Cuboid& key);
std::vector<std::string> dimension_names(const BoundCube& cube);

/// With its rows and bytes as `estimator` has them.
CuboidStatistics estimate_cuboid(const BoundCube& cube, const Cuboid& key, advisor::Estimator& estimator);

/// Puts them in the order of a tree, and gives each its parent, depth and shrink.
CuboidTree make_tree(std::vector<CuboidStatistics> cuboids, std::span<const Cuboid> pinned);

}  // namespace cubit::engine
