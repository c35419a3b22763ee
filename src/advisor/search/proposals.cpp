#include "advisor/search/proposals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cubit::advisor {
namespace {

constexpr std::size_t kCostlyDemands = 24;

/// A dimension that adds no more cells than this to another is taken to be decided by it.
constexpr double kDecidedGrowth = 1.01;

}  // namespace

Proposer::Proposer(Estimator& estimator, std::span<const Demand> demands, std::span<const Mask> excluded)
    : estimator_(estimator),
      demands_(demands),
      excluded_(excluded),
      filter_votes_(estimator.survey().dimensions),
      decided_(filter_votes_.size()) {
  const CostModel model(estimator);
  for (const Demand& demand : demands) {
    wanted_ |= estimator.parent_cells(demand.needed()) ? demand.needed() : 0;
    for (const std::uint16_t dimension : dimensions_of(demand.filtered())) {
      filter_votes_[dimension] +=
          demand.weight * (1 - model.passing_values(demand, dimension) / estimator.values(dimension));
    }
  }
  find_decided();
}

void Proposer::find_decided() {
  std::vector<std::pair<std::uint16_t, std::uint16_t>> pairs;
  std::vector<Mask> masks;
  for (const std::uint16_t to : dimensions_of(wanted_)) {
    constant_ |= estimator_.values(to) <= kDecidedGrowth ? bit(to) : 0;
    for (const std::uint16_t from : dimensions_of(wanted_ & ~bit(to))) {
      if (!covers(constant_, bit(to)) && estimator_.values(from) >= estimator_.values(to) &&
          estimator_.parent_cells(bit(from) | bit(to))) {
        pairs.emplace_back(from, to);
        masks.push_back(bit(from) | bit(to));
      }
    }
  }
  estimator_.prepare(masks);
  for (const auto& [from, to] : pairs) {
    if (estimator_.cells(bit(from) | bit(to)) <= estimator_.cells(bit(from)) * kDecidedGrowth) {
      decided_[from] |= bit(to);
    }
  }
}

bool Proposer::is_allowed(Mask dimensions) const {
  return std::ranges::find(excluded_, dimensions) == excluded_.end() && estimator_.parent_cells(dimensions);
}

Mask Proposer::completed(Mask dimensions) const {
  Mask all = dimensions | constant_;
  for (const std::uint16_t dimension : dimensions_of(dimensions)) {
    all |= decided_[dimension];
  }
  return is_allowed(all) ? all : dimensions;
}

Cuboid Proposer::ordered(Mask dimensions, const Cuboid& leading) const {
  // Filters that hardly come are not worth a worse packing.
  constexpr double kLeastVotes = 0.02;
  Cuboid key = dimensions_of(dimensions);
  std::ranges::stable_sort(key, {}, [&](std::uint16_t dimension) {
    return std::tuple(
        !covers(constant_, bit(dimension)), std::ranges::find(leading, dimension) - leading.begin(),
        filter_votes_[dimension] < kLeastVotes ? 0 : -filter_votes_[dimension], estimator_.values(dimension));
  });
  return key;
}

double Proposer::guess(Mask dimensions) const {
  if (estimator_.is_prepared(dimensions)) {
    return estimator_.cells(dimensions);
  }
  double cells = estimator_.survey().segments;
  Mask free = 0;
  Cuboid members = dimensions_of(dimensions);
  std::ranges::sort(members, std::greater(),
                    [&](std::uint16_t dimension) { return estimator_.values(dimension); });
  for (const std::uint16_t dimension : members) {
    cells *= covers(free, bit(dimension)) ? 1 : estimator_.values(dimension);
    free |= decided_[dimension];
  }
  // Skewed values leave many combinations unused long before the rows run out.
  const double most = estimator_.parent_cells(dimensions).value_or(estimator_.survey().rows);
  return cells / std::pow(1 + std::sqrt(cells / std::max(most, 1.0)), 2);
}

void Proposer::add(std::vector<Proposal>& proposals, Mask dimensions, const Cuboid& leading,
                   double replaced_benefit) const {
  const Mask all = completed(dimensions);
  if (is_allowed(all)) {
    proposals.push_back({ordered(all, leading), guess(all), replaced_benefit});
  }
}

std::vector<Proposal> Proposer::for_demands() const {
  std::vector<Proposal> proposals;
  for (const Demand& demand : demands_) {
    Cuboid leading = ordered(demand.equal, {});
    std::ranges::copy(ordered(demand.ranged, {}), std::back_inserter(leading));
    add(proposals, demand.needed(), leading);
    if (!is_allowed(completed(demand.needed()))) {
      for (const std::uint16_t extra : dimensions_of(first_dimensions(decided_.size()) & ~demand.needed())) {
        add(proposals, demand.needed() | bit(extra), leading);
      }
    }
  }
  return proposals;
}

std::vector<Cuboid> Proposer::other_orders(const Cuboid& key) const {
  Cuboid varying = key;
  std::erase_if(varying, [&](std::uint16_t dimension) { return covers(constant_, bit(dimension)); });
  std::vector<Cuboid> orders;
  for (std::size_t from = 1; from < varying.size(); ++from) {
    for (std::size_t to = 0; to < std::min<std::size_t>(from, 2) && filter_votes_[varying[from]] > 0; ++to) {
      Cuboid moved = varying;
      const auto place = [&](std::size_t index) {
        return moved.begin() + static_cast<std::ptrdiff_t>(index);
      };
      std::rotate(place(to), place(from), place(from + 1));
      orders.push_back(ordered(mask_of(key), moved));
    }
  }
  return orders;
}

std::vector<Proposal> Proposer::around(std::span<const Cuboid> chosen, std::span<const double> benefits,
                                       std::span<const float> costs) const {
  std::vector<std::size_t> costly(demands_.size());
  std::iota(costly.begin(), costly.end(), 0);
  std::ranges::stable_sort(costly, std::greater(), [&](std::size_t demand) { return costs[demand]; });
  costly.resize(std::min(costly.size(), kCostlyDemands));

  std::vector<Proposal> proposals;
  for (std::size_t index = 0; index < chosen.size(); ++index) {
    const Cuboid& key = chosen[index];
    const Mask own = mask_of(key);
    Cuboid leading = key;
    std::erase_if(leading, [&](std::uint16_t dimension) { return covers(constant_, bit(dimension)); });
    leading.resize(std::min<std::size_t>(leading.size(), 2));
    for (const Cuboid& order : other_orders(key)) {
      add(proposals, own, order, benefits[index]);
    }
    for (const std::uint16_t dimension : dimensions_of(wanted_ | own)) {
      add(proposals, own ^ bit(dimension), leading, benefits[index]);
    }
    for (const std::size_t demand : costly) {
      add(proposals, own | demands_[demand].needed(), leading, benefits[index]);
    }
    for (std::size_t other = 0; other < chosen.size(); ++other) {
      if (other != index) {
        add(proposals, own | mask_of(chosen[other]), leading, benefits[index] + benefits[other]);
      }
    }
  }
  for (std::size_t first = 0; first < costly.size(); ++first) {
    for (std::size_t second = 0; second < first; ++second) {
      add(proposals, demands_[costly[first]].needed() | demands_[costly[second]].needed(), {});
    }
  }
  return proposals;
}

}  // namespace cubit::advisor
