#pragma once

#include "base/control.hpp"
#include "engine/definitions/project.hpp"
#include "engine/reports.hpp"

/// Runs and steers jobs. The contracts are those of the Engine's methods.
namespace cubit::engine {

/// [from, to) as a user types it: times, or offsets for a streaming cube. An empty end is open.
TimeRange parse_range(const Cube& cube, const std::string& from, const std::string& to);

/// Throws UserError(kInvalidArgument) unless a job of the cube can have that range.
void check_range(const Cube& cube, TimeRange range);

JobReport run_job(Home& home, const std::shared_ptr<const Project>& project, catalog::JobKind kind,
                  const RangeRequest& request, Control& control);

/// Runs a job of any kind on the calling thread; see JobRun. `job` names its cube as a CubeKey does.
/// The automatic merges that follow a pending or routine one go into the queue.
JobReport run_job(Home& home, std::shared_ptr<const Project> project, const catalog::Job& job,
                  Control& control);
JobReport resume_job(Home& home, catalog::JobId id, Control& control);

/// `status` is kPaused or kCancelled.
void stop_job(Home& home, catalog::JobId id, catalog::JobStatus status);
void stop_job(catalog::Writer& writer, const catalog::Job& job, catalog::JobStatus status, Time now);

catalog::Job find_job(Home& home, catalog::JobId id);

}  // namespace cubit::engine
