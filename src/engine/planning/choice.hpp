#pragma once

#include <vector>

#include "advisor/mask.hpp"
#include "engine/definitions/project.hpp"

/// The planner's choice of cuboids is kept in the cube's bound form, in place of those that the definition
/// yields. So builds and queries know nothing of it, and it changes and is backed up with the definition.
namespace cubit::engine {

/// What a definition lays down, whatever the planner chooses.
struct CuboidRules {
  std::vector<Cuboid> pinned;
  std::vector<advisor::Mask> excluded;
};
CuboidRules cuboid_rules(sql::Database& database, const BoundModel& model, const CubeDefinition& cube);
CuboidRules cuboid_rules(const Project& project, const Cube& cube);

/// Whether it lists neither groups nor cuboids.
bool leaves_cuboids_open(const CubeDefinition& cube);

/// Gives `bound`, which is `cube` newly bound, what still fits of the choice made for `old`. A choice ends
/// when the groups change, and one that a build made also when the cube lists cuboids.
void carry_choice(sql::Database& database, const Cube& old, const CubeDefinition& cube, BoundCube& bound);

/// Replaces the cube's bound form. Throws Outdated if the project is not as `project` has it.
void store_bound(const Home& home, catalog::Writer& writer, const Project& project, const Cube& cube,
                 const BoundCube& bound);

}  // namespace cubit::engine
