#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/control.hpp"
#include "engine/definitions/project.hpp"
#include "engine/planning/reports.hpp"

/// Re-plans the cubes that set `autopilot`, as a Trigger of the server.
namespace cubit::engine {

class Core;

std::optional<Duration> autopilot_period(const Cube& cube);

/// If enough has happened since its last decision, makes and logs another, and queues any job that follows.
void run_autopilot(Core& core, const std::shared_ptr<const Project>& project, const Cube& cube,
                   Control& control);

/// Newest first.
std::vector<AutopilotDecision> read_decisions(catalog::Reader& reader, const catalog::CubeKey& cube);
void forget_decisions(catalog::Writer& writer, const catalog::CubeKey& cube);

}  // namespace cubit::engine
