#include "advisor/cost_model.hpp"

#include <algorithm>
#include <cmath>

#include "query/scan/seek_cost.hpp"

namespace cubit::advisor {
namespace {

constexpr double kQuerySeconds = 100e-6;
constexpr double kSegmentSeconds = 1e-6;
constexpr double kCellSeconds = 1.5e-9;
constexpr double kSetByteSeconds = 2e-9;
constexpr double kSourceRowSeconds = 50e-9;
constexpr double kOpenSourceSeconds = 2e-3;

/// The history has no constants, so every range is taken to pass this share of the values.
constexpr double kRangeShare = 0.25;

}  // namespace

double CostModel::share_of_segments(const Demand& demand) const {
  const Survey& survey = estimator_.survey();
  return (demand.equal & survey.timed) != 0    ? 1 / survey.segments
         : (demand.ranged & survey.timed) != 0 ? std::min(kRangeShare + 1 / survey.segments, 1.0)
                                               : 1;
}

double CostModel::passing_values(const Demand& demand, std::size_t dimension) const {
  if (covers(demand.equal, bit(dimension))) {
    return 1;
  }
  const double share =
      kRangeShare / (covers(estimator_.survey().timed, bit(dimension)) ? share_of_segments(demand) : 1);
  return std::max(std::min(share, 1.0) * estimator_.values(dimension), 1.0);
}

double CostModel::seconds(const Demand& demand, const Cuboid& key, const CuboidSize& size) const {
  const double segments = estimator_.survey().segments;
  const double cells = std::max(size.cells / segments, 1.0);
  query::SeekCost seek(cells);
  Mask filters_left = demand.filtered();
  for (auto dimension = key.begin(); filters_left != 0 && dimension != key.end(); ++dimension) {
    const double values = estimator_.values(*dimension);
    covers(filters_left, bit(*dimension)) ? seek.add_filtered(values, passing_values(demand, *dimension), 1)
                                          : seek.add_unfiltered(values);
    filters_left &= ~bit(*dimension);
  }
  const double whole = size.cells * kCellSeconds + size.set_bytes * kSetByteSeconds;
  return kQuerySeconds +
         share_of_segments(demand) * (segments * kSegmentSeconds + whole * seek.cells() / cells);
}

double CostModel::source_seconds(const Demand& demand) const {
  return kOpenSourceSeconds + share_of_segments(demand) * estimator_.survey().rows * kSourceRowSeconds;
}

std::vector<double> CostModel::best_seconds(std::span<const Demand> demands,
                                            std::span<const Cuboid> cuboids) const {
  estimator_.prepare(masks_of(cuboids));
  std::vector<double> best(demands.size(), HUGE_VAL);
  for (const Cuboid& key : cuboids) {
    const Mask dimensions = mask_of(key);
    const CuboidSize size = estimator_.size(key);
    for (std::size_t index = 0; index < demands.size(); ++index) {
      if (covers(dimensions, demands[index].needed())) {
        best[index] = std::min(best[index], seconds(demands[index], key, size));
      }
    }
  }
  for (std::size_t index = 0; index < demands.size(); ++index) {
    best[index] = best[index] == HUGE_VAL ? source_seconds(demands[index]) : best[index];
  }
  return best;
}

double CostModel::mean_seconds(std::span<const Demand> demands, std::span<const Cuboid> cuboids) const {
  const std::vector<double> best = best_seconds(demands, cuboids);
  double sum = 0;
  double weights = 0;
  for (std::size_t index = 0; index < demands.size(); ++index) {
    sum += demands[index].weight * best[index];
    weights += demands[index].weight;
  }
  return weights > 0 ? sum / weights : 0;
}

}  // namespace cubit::advisor
