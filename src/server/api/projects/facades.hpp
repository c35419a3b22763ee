#pragma once

#include <string>

#include "engine/browse/overview.hpp"
#include "engine/definitions/definitions.hpp"
#include "engine/engine.hpp"
#include "engine/jobs/job_queue.hpp"
#include "server/api/call.hpp"

/// The engine's facades, for the caller of one request.
namespace cubit::server {

inline engine::Overview overview_of(Call& call, const std::string& project) {
  return {call.engine().core(), project, &call.caller()};
}

inline engine::Overview overview_of(Call& call) { return overview_of(call, call.project()); }
inline engine::Definitions definitions_of(Call& call) { return {call.engine().core(), &call.caller()}; }
inline engine::JobQueue jobs_of(Call& call) { return engine::JobQueue(call.engine().core()); }

/// The cube that the path names. Throws kNotFound if the caller may not see it.
inline engine::CubeName cube_of(Call& call) {
  return {overview_of(call).cube(call.path("cube")).name(), call.project()};
}

}  // namespace cubit::server
