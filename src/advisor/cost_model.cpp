#include "advisor/cost_model.hpp"

#include <algorithm>
#include <cmath>

#include "query/scan/seek_cost.hpp"

namespace cubit::advisor {
namespace {

constexpr double kQuerySeconds = 100e-6;
constexpr double kSegmentSeconds = 1e-6;
constexpr double kReadCellSeconds = 1.5e-9;
constexpr double kReadSetByteSeconds = 0.7e-9;
constexpr double kAddCellSeconds = 1.5e-9;
constexpr double kSourceRowSeconds = 50e-9;
constexpr double kOpenSourceSeconds = 2e-3;

/// The history has no constants, so every range is taken to pass this share of the values.
constexpr double kRangeShare = 0.25;

/// To unite all the sets of a cuboid. Small ones are lists, which go member by member; those of a few
/// kilobytes are bitmaps or registers, which cost little more than to read them.
double seconds_to_unite(const CuboidSize& size) {
  constexpr double kListByteSeconds = 8e-9;
  constexpr double kLongListBytes = 1000;
  return size.set_bytes * kListByteSeconds /
         (1 + size.set_bytes / std::max(size.cells, 1.0) / kLongListBytes);
}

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
  double passing_share = 1;
  Mask filters_left = demand.filtered();
  for (auto dimension = key.begin(); filters_left != 0 && dimension != key.end(); ++dimension) {
    const double values = estimator_.values(*dimension);
    if (covers(filters_left, bit(*dimension))) {
      const double passing = passing_values(demand, *dimension);
      seek.add_filtered(values, passing, 1);
      passing_share *= passing / values;
      filters_left &= ~bit(*dimension);
    } else {
      seek.add_unfiltered(values);
    }
  }
  const double reading =
      (size.cells * kReadCellSeconds + size.set_bytes * kReadSetByteSeconds) * seek.cells() / cells;
  const double adding = (size.cells * kAddCellSeconds + seconds_to_unite(size)) * passing_share;
  return kQuerySeconds + share_of_segments(demand) * (segments * kSegmentSeconds + reading + adding);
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
