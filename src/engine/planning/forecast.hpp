#pragma once

#include "advisor/planner.hpp"
#include "engine/freshness/records.hpp"
#include "engine/planning/choice.hpp"
#include "engine/planning/reports.hpp"
#include "engine/planning/usage.hpp"

namespace cubit::engine {

UserError nothing_to_plan_from(const Cube& cube);

/// The bytes within which a build chooses: three times what must be `kept`, but no more than `autopilot`
/// gives.
double first_budget(const Cube& cube, advisor::Estimator& estimator, std::span<const Cuboid> kept);

/// Opens a segment apart from those that queries keep open, so that the indexes of all its cuboids leave
/// memory with it.
SegmentPtr open_briefly(Home& home, const std::string& file);

/// What the planner is asked for a cube whose cuboids are now `current`, but for the budget.
advisor::PlanRequest plan_request(const Cube& cube, const CuboidRules& rules, const Usage& usage,
                                  std::span<const Cuboid> current);

/// Plans a built cube from its segments and its history. The arguments must outlive it.
class Forecaster {
 public:
  /// Throws UserError(kNotFound) unless a segment has rows, and all that the cube defines.
  Forecaster(Home& home, const Project& project, const Cube& cube, Control& control);

  /// For those who give none; see OptimizeRequest.
  std::uint64_t usual_budget();
  std::uint64_t first_budget();

  /// The pinned cuboids come first.
  std::vector<Cuboid> plan(std::uint64_t budget);

  /// The same, but it only drops cuboids.
  std::vector<Cuboid> trim(std::uint64_t budget);

  Forecast describe(std::span<const Cuboid> cuboids, std::uint64_t budget);

 private:
  std::vector<Cuboid> kept() const;
  DesignFigures figures_of(std::span<const Cuboid> cuboids);
  void count_hits(CuboidTree& tree);
  void add_warnings(Forecast& forecast);

  const Cube& cube_;
  CubeRecords records_;
  advisor::Estimator estimator_;
  Usage usage_;
  advisor::PlanRequest request_;
};

}  // namespace cubit::engine
