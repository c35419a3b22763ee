#include "engine/reports.hpp"

#include <array>
#include <cctype>

#include "engine/home/wording.hpp"

namespace cubit::engine {

std::string_view name_of(Route route) {
  static constexpr std::array<std::string_view, 4> kNames = {"cube", "lookup", "source", "mixed"};
  return kNames.at(static_cast<std::size_t>(route));
}

std::string describe(const Obstacle& obstacle) {
  std::string line =
      (obstacle.cube.empty() ? "" : "Cube " + obstacle.cube + ": ") + sentence(obstacle.reason);
  if (std::string remedy = obstacle.remedy; !remedy.empty()) {
    remedy.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(remedy.front())));
    line += ' ' + sentence(remedy);
  }
  return line;
}

std::string_view name_of(SegmentStatus status) {
  static constexpr std::array<std::string_view, 3> kNames = {"NEW", "READY", "ERROR"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::uint64_t QueryReport::cells_read() const {
  std::uint64_t cells = 0;
  for (const AggregationPlan& plan : aggregations) {
    for (const CuboidRead& read : plan.cuboids) {
      cells += read.cells_read;
    }
  }
  return cells;
}

}  // namespace cubit::engine
