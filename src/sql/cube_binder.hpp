#pragma once

#include "model/bound.hpp"
#include "model/definition.hpp"
#include "sql/database.hpp"

namespace cubit::sql {

/// Resolves a cube's dimensions and measures against `model`, whose tables' stand-ins `database` has, and
/// works out its cuboids. Whether cubit can store each measure is not checked.
/// Throws UserError with the file and the line: kInvalidDefinition, or kLimitExceeded for too many
/// dimensions or cuboids.
BoundCube bind_cube(Database& database, const BoundModel& model, const CubeDefinition& cube);

}  // namespace cubit::sql
