#pragma once

#include "engine/definitions/project.hpp"
#include "engine/reports.hpp"

namespace cubit::engine {

/// See Engine::verify.
VerifyReport verify(Home& home, std::shared_ptr<const Project> project, const Cube& cube, Control& control);

}  // namespace cubit::engine
