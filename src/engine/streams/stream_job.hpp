#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/jobs/triggers.hpp"
#include "engine/reports.hpp"
#include "source/kafka/offsets.hpp"

namespace cubit::engine {

class JobRun;

/// What a job of kind kStream may ask for, in catalog::Job::request.
struct StreamRequest {
  /// Where a cube that has no segments starts. For any other, this must be where they end.
  std::optional<source::Offsets> start;
  std::optional<source::Offsets> end;  ///< By default, that of the topic.

  /// Moves the cube to the end of the topic, and builds nothing. If it has segments, that needs `force`.
  bool skips = false;
};
std::string to_text(const StreamRequest& request);

/// The work of any job of a streaming cube. The range of a refresh or a merge is on the axis of offsets.
void do_stream_work(Home& home, std::shared_ptr<const Project>& project, const catalog::Job& job, JobRun& run,
                    JobReport& report);

/// For --from and --to.
TimeRange offset_range(const std::string& from, const std::string& to);

/// Each has its own thread, so that a long merge holds up no message.
extern const Trigger kStreamBuilds;
extern const Trigger kStreamMerges;

}  // namespace cubit::engine
