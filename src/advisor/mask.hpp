#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "model/bound.hpp"

namespace cubit::advisor {

/// A set of a cube's dimensions. Bit `i` stands for BoundCube::dimensions[i].
using Mask = std::uint64_t;

constexpr Mask bit(std::size_t dimension) { return Mask{1} << dimension; }

/// The first `count` dimensions.
constexpr Mask first_dimensions(std::size_t count) { return count == 0 ? 0 : ~Mask{0} >> (64 - count); }

/// Whether a cuboid of `set` can be rolled up into one of `part`.
constexpr bool covers(Mask set, Mask part) { return (part & ~set) == 0; }

Mask mask_of(const Cuboid& cuboid);
std::vector<Mask> masks_of(std::span<const Cuboid> cuboids);

/// In the cube's order.
Cuboid dimensions_of(Mask set);

/// Those of `cuboids` that no other covers, each set of dimensions once. All others follow from them.
std::vector<Cuboid> roots_of(std::span<const Cuboid> cuboids);

/// For each cuboid, the index of the one with the fewest `cells` that it can be rolled up from, or its own.
std::vector<std::size_t> parents_of(std::span<const Cuboid> cuboids, std::span<const double> cells);

}  // namespace cubit::advisor
