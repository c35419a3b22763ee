#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "catalog/job.hpp"
#include "engine/requests.hpp"

namespace cubit::engine {

class Caller;
class Core;

struct JobRequest {
  CubeName cube;
  catalog::JobKind kind = catalog::JobKind::kBuild;

  /// An open start or end means what leaving out --from or --to does.
  TimeRange range;
  bool force = false;
  int priority = 0;     ///< Higher ones start first.
  std::string request;  ///< See catalog::Job.

  /// Whom the history names if there is no caller.
  std::string submitter;
};

/// The jobs of a home, as the server's users see and steer them. The queue is in the metastore, and a
/// Scheduler in any process runs it. Any thread may call any method.
///
/// Looking needs the query role in the job's project, and the rest the operation role; a null caller may do
/// all. Only those for whom `sees_details` holds are shown logs and the texts of errors.
/// An unknown id is kNotFound, and a status that does not allow the action kConflict.
class JobQueue {
 public:
  explicit JobQueue(Core& core) : core_(core) {}

  /// Returns at once with the job pending, and a range that has an end listed as a new segment. Reads no
  /// source. If the same job is already pending, that one is returned. Throws kInvalidArgument for a range
  /// that is empty or that the cube cannot have, or a merge of fewer than two segments; kNotFound for a
  /// refresh of nothing; kNeedsForce for a merge that would lose something; kLimitExceeded if the cube has
  /// 1,000 pending jobs. Jobs whose ranges overlap run in turn, and one with nothing left to do finishes.
  catalog::Job submit(const JobRequest& request, const Caller* caller);

  /// Submits the next merge that the cube's `auto_merge` calls for. Throws kNotFound if none is due.
  catalog::Job submit_automatic_merge(const CubeName& cube, const Caller* caller);

  /// Without steps and logs, and only of projects that the caller may query. Names may be in any letter case.
  std::vector<catalog::Job> list(catalog::JobFilter filter, catalog::JobPage page, const Caller* caller);
  std::map<catalog::JobStatus, std::uint64_t> count(catalog::JobFilter filter, const Caller* caller);

  /// With its steps and log. Those of a running job, and its progress, are at most a second old.
  catalog::Job find(catalog::JobId id, const Caller* caller);

  // These return the job as they leave it. A running job stops within moments, and keeps the segments that it
  // has finished. Repeating a cancel or a pause is harmless.
  catalog::Job cancel(catalog::JobId id, const Caller* caller);
  catalog::Job pause(catalog::JobId id, const Caller* caller);

  /// Puts a paused, failed or cancelled job back in the queue.
  catalog::Job resume(catalog::JobId id, const Caller* caller);

  /// Removes from the history a job that is neither pending, running nor paused.
  catalog::Job drop(catalog::JobId id, const Caller* caller);

  /// Whether any server is running the queue.
  bool is_served();

 private:
  Core& core_;
};

}  // namespace cubit::engine
