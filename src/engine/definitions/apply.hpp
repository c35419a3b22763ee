#pragma once

#include "engine/home/home.hpp"
#include "engine/reports.hpp"
#include "model/definition.hpp"

namespace cubit::engine {

/// Engine::apply, of definitions that have been read already. `request.path` is not used.
ApplyReport apply_definitions(Home& home, const ProjectDefinition& written, const ApplyRequest& request);

}  // namespace cubit::engine
