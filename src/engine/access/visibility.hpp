#pragma once

#include "engine/access/caller.hpp"
#include "engine/definitions/project.hpp"

/// A model or a cube that names a hidden table or column is hidden too, and so are the cube's jobs. These
/// consider rules, not roles. A null caller is the home's owner.
namespace cubit::engine {

bool sees_model(const Project& project, const Caller* caller, const Model& model);
bool sees_cube(const Project& project, const Caller* caller, const Cube& cube);

/// Under rules, one that has been dropped is hidden, as nothing tells what it named.
bool sees_cube_named(const Project& project, const Caller* caller, std::string_view name);

}  // namespace cubit::engine
