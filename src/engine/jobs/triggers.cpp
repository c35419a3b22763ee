#include "engine/jobs/triggers.hpp"

#include <vector>

#include "engine/planning/autopilot.hpp"

namespace cubit::engine {

std::span<const Trigger> triggers() {
  static const std::vector<Trigger> kTriggers = {
      {"autopilot", autopilot_period, run_autopilot},
  };
  return kTriggers;
}

}  // namespace cubit::engine
