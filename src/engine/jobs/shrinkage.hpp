#pragma once

#include <optional>
#include <string>

#include "engine/jobs/plan.hpp"

namespace cubit::engine {

/// Why `built` may lack rows of the segment that it is to replace; nothing if it does not, or is allowed to.
std::optional<std::string> find_shrinkage(Home& home, const Project& project, const Cube& cube,
                                          const Target& target, const catalog::SegmentRecord& built,
                                          Control& control);

}  // namespace cubit::engine
