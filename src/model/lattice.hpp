#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "model/bound.hpp"
#include "model/definition.hpp"

/// Which cuboids a cube's definition asks for; docs/modelling.md has the rules.
namespace cubit {

inline constexpr std::size_t kMaxGroupCuboids = 32'768;
inline constexpr std::size_t kMaxCuboids = 10 * kMaxGroupCuboids;

/// A cube that leaves the choice to cubit gets every cuboid if it has no more dimensions than this.
inline constexpr std::size_t kMostDimensionsForAll = 8;

/// The index of the dimension that a group or a cuboid names. Throws if there is none.
using FindDimension = std::function<std::uint16_t(const Text& name)>;

/// The pinned cuboids as listed, then the others from the widest down, with their dimensions in the cube's
/// order. Throws UserError: kInvalidDefinition for rules that contradict each other, or kLimitExceeded, with
/// the count, before it lists too many.
std::vector<Cuboid> choose_cuboids(const CubeDefinition& cube, const FindDimension& find);

}  // namespace cubit
