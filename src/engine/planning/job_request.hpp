#pragma once

#include <string>
#include <vector>

#include "engine/planning/choice.hpp"
#include "engine/planning/planning.hpp"

namespace cubit::engine {

/// As catalog::Job::request has it. The cube is left out.
std::string to_job_request(const OptimizeRequest& request);
OptimizeRequest from_job_request(const std::string& text);

/// The pinned cuboids, then the others of `named`, each once. Throws as Planning::optimize does.
std::vector<Cuboid> checked_cuboids(const Cube& cube, const CuboidRules& rules,
                                    const std::vector<std::vector<std::string>>& named);

}  // namespace cubit::engine
