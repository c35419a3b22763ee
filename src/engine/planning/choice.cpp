#include "engine/planning/choice.hpp"

#include <algorithm>
#include <set>

#include "engine/definitions/meaning.hpp"
#include "engine/definitions/sealing.hpp"
#include "model/stored_form.hpp"
#include "sql/cube_binder.hpp"

namespace cubit::engine {
namespace {

using advisor::Mask;

/// The cuboids that `cube` would have if it listed just these.
BoundCube bind_listed(sql::Database& database, const BoundModel& model, CubeDefinition cube,
                      std::vector<std::vector<Text>> cuboids) {
  cube.cuboids = std::move(cuboids);
  cube.aggregation_groups.clear();
  cube.exclude_cuboids.clear();
  cube.measures.clear();
  return sql::bind_cube(database, model, cube);
}

bool same_groups(const CubeDefinition& left, const CubeDefinition& right) {
  const auto groups = [](const CubeDefinition& cube) {
    return CubeDefinition{.aggregation_groups = cube.aggregation_groups, .lattice = cube.lattice};
  };
  return same_definition(groups(left), groups(right));
}

/// `key`, of `from`, in the dimensions of `to`, without those that are gone. The base stays the base.
Cuboid translated(const Cuboid& key, const BoundCube& from, const BoundCube& to) {
  Cuboid result;
  for (const std::uint16_t dimension : key) {
    const auto found = std::ranges::find_if(to.dimensions, [&](const Dimension& other) {
      return other.expr.meaning == from.dimensions[dimension].expr.meaning;
    });
    if (found != to.dimensions.end()) {
      result.push_back(found - to.dimensions.begin());
    }
  }
  if (key.size() == from.dimensions.size()) {
    const Mask added = advisor::first_dimensions(to.dimensions.size()) & ~advisor::mask_of(result);
    std::ranges::copy(advisor::dimensions_of(added), std::back_inserter(result));
  }
  return result;
}

}  // namespace

CuboidRules cuboid_rules(sql::Database& database, const BoundModel& model, const CubeDefinition& cube) {
  CuboidRules rules;
  if (!cube.cuboids.empty()) {
    rules.pinned = bind_listed(database, model, cube, cube.cuboids).cuboids;
  }
  if (!cube.exclude_cuboids.empty()) {
    const BoundCube excluded = bind_listed(database, model, cube, cube.exclude_cuboids);
    const Mask not_extended = advisor::first_dimensions(excluded.dimensions.size() - cube.extended.size());
    for (const Mask dimensions : advisor::masks_of(excluded.cuboids)) {
      rules.excluded.insert(rules.excluded.end(), {dimensions, dimensions & not_extended});
    }
  }
  return rules;
}

CuboidRules cuboid_rules(const Project& project, const Cube& cube) {
  return cuboid_rules(project.database(), cube.model->bound, cube.definition);
}

bool leaves_cuboids_open(const CubeDefinition& cube) {
  return cube.aggregation_groups.empty() && cube.cuboids.empty();
}

void carry_choice(sql::Database& database, const Cube& old, const CubeDefinition& cube, BoundCube& bound) {
  const BoundCube& was = old.bound();
  if (!was.choice || !same_groups(old.definition, cube) ||
      (was.choice->rows_at_build && !leaves_cuboids_open(cube))) {
    return;
  }
  const CuboidRules rules = cuboid_rules(database, bound.model, cube);
  const std::vector<Cuboid> roots = advisor::roots_of(bound.cuboids);
  std::vector<Cuboid> cuboids = rules.pinned;
  std::set<Cuboid> known(cuboids.begin(), cuboids.end());
  for (const Cuboid& chosen : std::span(was.cuboids).subspan(was.choice->pinned)) {
    Cuboid key = translated(chosen, was, bound);
    const Mask dimensions = advisor::mask_of(key);
    const auto yields_it = [&](const Cuboid& root) {
      return advisor::covers(advisor::mask_of(root), dimensions);
    };
    if (std::ranges::any_of(roots, yields_it) && std::ranges::count(rules.excluded, dimensions) == 0 &&
        known.insert(key).second) {
      cuboids.push_back(std::move(key));
    }
  }
  const std::vector<Mask> present = advisor::masks_of(cuboids);
  std::ranges::copy_if(roots, std::back_inserter(cuboids), [&](const Cuboid& root) {
    return std::ranges::count(present, advisor::mask_of(root)) == 0;
  });
  bound.choice = was.choice;
  bound.choice->pinned = rules.pinned.size();
  if (was.choice->rows_at_build && cuboids != was.cuboids) {
    bound.choice->rows_at_build = 0;
  }
  bound.cuboids = std::move(cuboids);
}

void store_bound(const Home& home, catalog::Writer& writer, const Project& project, const Cube& cube,
                 const BoundCube& bound) {
  std::vector<catalog::Definition> stored = read_definitions(home, writer, project.name());
  if (stored != project.stored()) {
    throw Outdated();
  }
  catalog::Definition& definition = stored[cube.stored - project.stored().data()];
  definition.resolved = to_stored(bound);
  definition.version = version_of(Project(project.name(), stored, {}).cube(cube.name()));
  write_definitions(home, writer, project.name(), std::move(stored));
}

}  // namespace cubit::engine
