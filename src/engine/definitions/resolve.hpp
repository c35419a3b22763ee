#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/definitions/project.hpp"

namespace cubit::engine {

/// What is known already about tables' sources, by the tables' names.
using Schemas = std::map<std::string, TableSchema>;

/// Whether the source can be reached, and has any rows' files.
bool is_reachable(const source::Source& source);

/// Binds a cube, and checks that its measures can be stored.
BoundCube bind_checked(sql::Database& database, const BoundModel& model, const CubeDefinition& cube);

/// The project that `written` makes of `old`: what it mentions is created or replaced, its tables are
/// inspected, and every model and cube is bound anew. Nothing is stored.
std::unique_ptr<Project> resolve(const Project& old, const ProjectDefinition& written,
                                 const Schemas& inspected, const Home& home);

}  // namespace cubit::engine
