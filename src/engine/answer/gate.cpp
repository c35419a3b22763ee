#include "engine/answer/gate.hpp"

namespace cubit::engine {

std::string describe_as_list(std::span<const Obstacle> obstacles) {
  std::string lines = obstacles.empty() ? "\n  It reads them without aggregating them." : "";
  for (const Obstacle& obstacle : obstacles) {
    lines += "\n  " + describe(obstacle);
  }
  return lines;
}

}  // namespace cubit::engine
