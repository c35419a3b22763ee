#pragma once

#include "engine/definitions/project.hpp"

namespace cubit::engine {

/// Each build that meets new values adds a chunk to a global dictionary, so a stream's would soon have more
/// than a process can map. This joins the newest chunks of the cube's dictionaries by size, changing no id.
void join_dictionary_chunks(Home& home, const Cube& cube, Control& control);

}  // namespace cubit::engine
