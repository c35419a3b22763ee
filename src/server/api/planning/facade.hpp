#pragma once

#include "engine/engine.hpp"
#include "engine/planning/planning.hpp"
#include "server/api/projects/facades.hpp"

namespace cubit::server {

inline engine::Planning planning_of(Call& call) { return {call.engine().core(), &call.caller()}; }

}  // namespace cubit::server
