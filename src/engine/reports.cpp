#include "engine/reports.hpp"

#include <array>

#include "engine/home/wording.hpp"

namespace cubit::engine {

std::string_view name_of(Route route) {
  static constexpr std::array<std::string_view, 4> kNames = {"cube", "lookup", "source", "mixed"};
  return kNames.at(static_cast<std::size_t>(route));
}

std::string describe(const Obstacle& obstacle) {
  return (obstacle.cube.empty() ? "" : "Cube " + obstacle.cube + ": ") + sentence(obstacle.reason) +
         (obstacle.remedy.empty() ? "" : ' ' + sentence(obstacle.remedy));
}

std::string_view name_of(SegmentStatus status) {
  static constexpr std::array<std::string_view, 3> kNames = {"NEW", "READY", "ERROR"};
  return kNames.at(static_cast<std::size_t>(status));
}

}  // namespace cubit::engine
