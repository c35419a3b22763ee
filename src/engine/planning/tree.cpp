#include "engine/planning/tree.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace cubit::engine {

std::vector<std::string> dimension_names(const BoundCube& cube, const Cuboid& key) {
  std::vector<std::string> names;
  for (const std::uint16_t dimension : key) {
    names.push_back(cube.dimensions[dimension].name);
  }
  return names;
}

std::vector<std::string> dimension_names(const BoundCube& cube) {
  return dimension_names(cube, advisor::dimensions_of(advisor::first_dimensions(cube.dimensions.size())));
}

CuboidStatistics estimate_cuboid(const BoundCube& cube, const Cuboid& key, advisor::Estimator& estimator) {
  const advisor::CuboidSize size = estimator.size(key);
  return {.key = key,
          .dimensions = dimension_names(cube, key),
          .rows = static_cast<std::uint64_t>(std::llround(size.cells)),
          .bytes = static_cast<std::uint64_t>(std::llround(size.bytes)),
          .basis = std::string(name_of(estimator.basis(advisor::mask_of(key)))),
          .built = estimator.is_built(key)};
}

CuboidTree make_tree(std::vector<CuboidStatistics> cuboids, std::span<const Cuboid> pinned) {
  std::ranges::stable_sort(cuboids, std::greater(), &CuboidStatistics::rows);
  std::vector<Cuboid> keys;
  std::vector<double> rows;
  for (const CuboidStatistics& cuboid : cuboids) {
    keys.push_back(cuboid.key);
    rows.push_back(static_cast<double>(cuboid.rows));
  }
  const std::vector<std::size_t> parents = advisor::parents_of(keys, rows);
  const std::size_t top = cuboids.size();
  std::vector<std::vector<std::size_t>> children(top + 1);
  for (std::size_t index = 0; index < top; ++index) {
    children[parents[index] == index ? top : parents[index]].push_back(index);
  }
  const std::set<Cuboid> listed(pinned.begin(), pinned.end());
  CuboidTree tree;
  const auto add_children = [&](const auto& self, std::size_t of, std::optional<std::size_t> place) -> void {
    for (const std::size_t child : children[of]) {
      CuboidStatistics& cuboid = tree.emplace_back(std::move(cuboids[child]));
      cuboid.pinned = listed.contains(cuboid.key);
      cuboid.parent = place;
      cuboid.depth = place ? tree[*place].depth + 1 : 0;
      cuboid.shrink = place && rows[of] > 0 ? std::optional(rows[child] / rows[of]) : std::nullopt;
      self(self, child, tree.size() - 1);
    }
  };
  add_children(add_children, top, std::nullopt);
  return tree;
}

}  // namespace cubit::engine
