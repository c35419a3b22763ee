#include "advisor/mask.hpp"

#include <algorithm>

#include "build/cuboid_tree.hpp"

namespace cubit::advisor {
namespace {

std::vector<build::CuboidKey> keys_of(std::span<const Cuboid> cuboids) {
  std::vector<build::CuboidKey> keys;
  for (const Cuboid& cuboid : cuboids) {
    keys.emplace_back(cuboid.begin(), cuboid.end());
  }
  return keys;
}

}  // namespace

Mask mask_of(const Cuboid& cuboid) {
  Mask set = 0;
  for (const std::uint16_t dimension : cuboid) {
    set |= bit(dimension);
  }
  return set;
}

std::vector<Mask> masks_of(std::span<const Cuboid> cuboids) {
  std::vector<Mask> masks(cuboids.size());
  std::ranges::transform(cuboids, masks.begin(), mask_of);
  return masks;
}

Cuboid dimensions_of(Mask set) {
  Cuboid members;
  for (; set != 0; set &= set - 1) {
    members.push_back(std::countr_zero(set));
  }
  return members;
}

std::vector<Cuboid> roots_of(std::span<const Cuboid> cuboids) {
  std::vector<Cuboid> roots;
  for (const std::size_t index : build::finest_cuboids(keys_of(cuboids))) {
    roots.push_back(cuboids[index]);
  }
  return roots;
}

std::vector<std::size_t> parents_of(std::span<const Cuboid> cuboids, std::span<const double> cells) {
  return build::cheapest_parents(keys_of(cuboids),
                                 [&](std::size_t parent, std::size_t) { return cells[parent]; });
}

}  // namespace cubit::advisor
