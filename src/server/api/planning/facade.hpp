#pragma once

#include "engine/engine.hpp"
#include "engine/planning/planning.hpp"
#include "server/api/call.hpp"

namespace cubit::server {

inline engine::Planning planning_of(Call& call) { return {call.engine().core(), &call.caller()}; }
inline engine::CubeName cube_in_path(Call& call) { return {call.path("cube"), call.project()}; }

}  // namespace cubit::server
