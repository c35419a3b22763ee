#pragma once

#include <memory>

#include "engine/definitions/project.hpp"

namespace cubit::engine {

/// The project that `written` makes of `old`: what it mentions is created or replaced, its tables are
/// inspected, and every model and cube is bound anew. Nothing is stored.
std::unique_ptr<Project> resolve(const Project& old, const ProjectDefinition& written, const Home& home);

}  // namespace cubit::engine
