#pragma once

#include "engine/planning/reports.hpp"
#include "server/api/json.hpp"

namespace cubit::advisor {
struct Advice;
}

/// Statistics and plans as the API and the command line give them; docs/planner.md lists the members.
namespace cubit::results {

server::Json json_of(const engine::CubeStatistics& statistics);
server::Json json_of(const engine::Forecast& forecast);
server::Json json_of(const std::vector<engine::AutopilotDecision>& decisions);
server::Json json_of(const advisor::Advice& advice);

}  // namespace cubit::results
