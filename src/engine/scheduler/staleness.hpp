#pragma once

#include <memory>

#include "engine/definitions/project.hpp"

namespace cubit::engine {

/// Compares a cube with its files. Adds an event if any one thing that a build would do has been left undone
/// for `limit`, as far as earlier calls saw; then no more until the cube has caught up on it.
void check_staleness(Home& home, const std::shared_ptr<const Project>& project, const Cube& cube,
                     Duration limit, Control& control);

}  // namespace cubit::engine
