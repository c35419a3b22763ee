#include "engine/jobs/triggers.hpp"

#include <vector>

#include "engine/planning/autopilot.hpp"
#include "engine/streams/stream_job.hpp"

namespace cubit::engine {

std::span<const Trigger> triggers() {
  static const std::vector<Trigger> kTriggers = {
      {"autopilot", autopilot_period, run_autopilot},
      kStreamBuilds,
      kStreamMerges,
  };
  return kTriggers;
}

}  // namespace cubit::engine
