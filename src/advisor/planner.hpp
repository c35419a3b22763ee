#pragma once

#include <vector>

#include "advisor/estimator.hpp"
#include "advisor/workload.hpp"

/// Chooses a cube's cuboids and their key orders; docs/planner.md tells how.
namespace cubit::advisor {

struct PlanRequest {
  /// From `expected_workload`, or from `normalized` to plan for known queries alone.
  std::vector<Demand> workload;

  /// For all the segments, dictionaries included. What must be kept is kept even if it takes more.
  double budget_bytes = 0;

  /// A cuboid that is not built is charged this many times its estimate, in case it comes out larger.
  double size_margin = 1.05;

  std::vector<Cuboid> pinned;  ///< Kept as they are.
  std::vector<Cuboid> roots;   ///< Kept too, but in another key order if `reorder_roots` and that pays.
  bool reorder_roots = true;
  std::vector<Mask> excluded;  ///< Never chosen.

  /// The design in use. It stays, less what is of no use, unless another is clearly better.
  std::vector<Cuboid> current;
  bool only_drops = false;  ///< Whether to choose among `current` alone.
};

/// The pinned cuboids as given, the roots, then those chosen, the widest first. A demand that none covers is
/// left to the source. The same request on the same survey gives the same result.
std::vector<Cuboid> plan_cuboids(Estimator& estimator, const PlanRequest& request);

/// The budget where the user gives none: what `kept` takes, and twice that again or at least 16 MB.
double default_budget(Estimator& estimator, std::span<const Cuboid> kept);

}  // namespace cubit::advisor
