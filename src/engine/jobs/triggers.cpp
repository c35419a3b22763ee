#include "engine/jobs/triggers.hpp"

#include <vector>

namespace cubit::engine {

std::span<const Trigger> triggers() {
  static const std::vector<Trigger> kTriggers = {};
  return kTriggers;
}

}  // namespace cubit::engine
