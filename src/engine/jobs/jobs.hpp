#pragma once

#include "base/control.hpp"
#include "engine/definitions/project.hpp"
#include "engine/reports.hpp"

/// Runs and steers jobs. The contracts are those of the Engine's methods.
namespace cubit::engine {

JobReport run_job(Home& home, const std::shared_ptr<const Project>& project, catalog::JobKind kind,
                  const RangeRequest& request, Control& control);

/// Runs a new job of any kind on the calling thread. `job` names its cube as a CubeKey does.
JobReport run_job(Home& home, std::shared_ptr<const Project> project, const catalog::Job& job,
                  Control& control);
JobReport resume_job(Home& home, catalog::JobId id, Control& control);

/// `status` is kPaused or kCancelled.
void stop_job(Home& home, catalog::JobId id, catalog::JobStatus status);

catalog::Job find_job(Home& home, catalog::JobId id);

}  // namespace cubit::engine
