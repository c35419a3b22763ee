#pragma once

#include <span>

#include "advisor/estimator.hpp"
#include "advisor/workload.hpp"

namespace cubit::advisor {

/// How long queries take, in seconds of one thread. It skips segments and seeks in a key by the same
/// arithmetic as the scan's own choice of a cuboid. The estimator must outlive it.
class CostModel {
 public:
  explicit CostModel(Estimator& estimator) : estimator_(estimator) {}

  /// From a cuboid that has all that `demand` needs.
  double seconds(const Demand& demand, const Cuboid& key, const CuboidSize& size) const;
  double source_seconds(const Demand& demand) const;

  /// For each demand, from the best of `cuboids`, or else from the source.
  std::vector<double> best_seconds(std::span<const Demand> demands, std::span<const Cuboid> cuboids) const;

  /// Their mean, by weight.
  double mean_seconds(std::span<const Demand> demands, std::span<const Cuboid> cuboids) const;

  /// How many values of a dimension pass the demand's filter on it, in a segment that is not skipped.
  double passing_values(const Demand& demand, std::size_t dimension) const;

 private:
  double share_of_segments(const Demand& demand) const;

  Estimator& estimator_;
};

}  // namespace cubit::advisor
