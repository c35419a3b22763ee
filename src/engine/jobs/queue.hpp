#pragma once

#include <string_view>
#include <vector>

#include "engine/definitions/project.hpp"

/// How jobs enter, leave and wait in the queue. Each function is part of the caller's transaction.
namespace cubit::engine {

/// Who submits what the server does by itself.
inline constexpr const char* kScheduler = "scheduler";

/// The request of a build that a schedule called for, or of a merge that `auto_merge` did.
inline constexpr const char* kAutomatic = "automatic";

/// Adds `job` as pending, with a claim on the segments that it is expected to write, unless the same is
/// pending already. Returns the one or the other.
catalog::Job enqueue(const Home& home, catalog::Writer& writer, const Cube& cube, catalog::Job job);

/// The pending jobs that no running or earlier one shares a range with, in the order in which to start them.
std::vector<catalog::Job> startable_jobs(catalog::Reader& reader);

/// Throws UserError(kNotFound).
catalog::Job existing_job(catalog::Reader& reader, catalog::JobId id);
UserError no_such_job(catalog::JobId id);

/// Throws UserError(kConflict) unless the job is paused, failed or cancelled.
void require_resumable(catalog::JobId id, catalog::JobStatus status);

/// The lease of the scheduler that keeps time for all. It is held while any scheduler runs.
std::int64_t timekeeper_lease();

}  // namespace cubit::engine
