#include "advisor/planner.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "advisor/search/proposals.hpp"
#include "advisor/search/selection.hpp"
#include "base/parallel.hpp"

namespace cubit::advisor {
namespace {

// These bound the work, whatever the number of dimensions.
constexpr int kRounds = 6;
constexpr std::size_t kNewOptions = 600;
constexpr double kSampledRowsInARound = 3e7;
constexpr std::uint64_t kEffortOfARound = 40'000'000;
constexpr std::size_t kMostCuboidsToStartFrom = 500;

/// How much lower the cost must be to change a design, and to sort a root anew.
constexpr double kGainToChange = 0.02;
constexpr double kGainToReorder = 0.05;

class Search {
 public:
  Search(Estimator& estimator, const PlanRequest& request)
      : estimator_(estimator),
        request_(request),
        demands_(request.workload),
        model_(estimator),
        proposer_(estimator, demands_, request.excluded),
        roots_(request.roots) {}

  std::vector<Cuboid> run() {
    estimator_.refine(masks_of(kept()));
    set_prices();
    if (demands_.empty()) {
      return kept();
    }
    const std::vector<std::size_t> current = offer_current();
    Selection best(market_, current);
    if (request_.only_drops) {
      settle(best);
      return kept(keys_of(best));
    }
    explore(best, kRounds);
    if (reorder_roots(best)) {
      best = repriced(best);
      explore(best, 2);
    }
    // What looks best may only have been counted too low, and its successor likewise.
    for (int pass = 0; estimator_.refine(masks_of(keys_of(best))) > 0; ++pass) {
      best = repriced(best);
      if (pass < 2) {
        settle(best);
      }
    }
    const Selection unchanged(market_, current);
    const bool stays =
        !current.empty() && roots_ == request_.roots && unchanged.score() <= best.score() + kGainToChange;
    std::vector<Cuboid> chosen = keys_of(stays ? unchanged : best);
    std::ranges::sort(chosen, std::greater(), [](const Cuboid& key) { return std::pair(key.size(), key); });
    return kept(chosen);
  }

 private:
  /// The pinned cuboids, the roots and `more`, each once.
  std::vector<Cuboid> kept(const std::vector<Cuboid>& more = {}) const {
    std::vector<Cuboid> cuboids;
    std::set<Cuboid> known;
    for (const std::vector<Cuboid>* list : {&request_.pinned, &roots_, &more}) {
      std::ranges::copy_if(*list, std::back_inserter(cuboids),
                           [&](const Cuboid& key) { return known.insert(key).second; });
    }
    return cuboids;
  }

  std::vector<Cuboid> keys_of(const Selection& selection) const {
    std::vector<Cuboid> keys;
    for (const std::size_t option : selection.chosen()) {
      keys.push_back(keys_[option]);
    }
    return keys;
  }

  std::vector<Offer> offers(const Cuboid& key, const CuboidSize& size, std::span<const float> to_beat) const {
    const Mask dimensions = mask_of(key);
    std::vector<Offer> found;
    for (std::uint32_t index = 0; index < demands_.size(); ++index) {
      if (const Demand& demand = demands_[index]; covers(dimensions, demand.needed())) {
        if (const auto cost = static_cast<float>(demand.weight * model_.seconds(demand, key, size));
            cost < to_beat[index]) {
          found.push_back({index, cost});
        }
      }
    }
    return found;
  }

  /// Brings the options from `first` on up to date with `keys_`.
  void price_options(std::size_t first) {
    const std::span<const Cuboid> keys = std::span(keys_).subspan(first);
    estimator_.prepare(masks_of(keys));
    std::vector<CuboidSize> sizes;
    std::ranges::transform(keys, std::back_inserter(sizes),
                           [&](const Cuboid& key) { return estimator_.size(key); });
    market_.options.resize(keys_.size());
    parallel_for(keys.size(), [&](std::size_t index) {
      market_.options[first + index] = {
          sizes[index].bytes * (estimator_.is_built(keys[index]) ? 1 : request_.size_margin),
          offers(keys[index], sizes[index], market_.baseline)};
    });
  }

  void set_prices() {
    const std::vector<Cuboid> fixed = kept();
    market_.budget = std::max(request_.budget_bytes - estimator_.total_bytes(fixed), 0.0);
    const std::vector<double> seconds = model_.best_seconds(demands_, fixed);
    market_.baseline.resize(demands_.size());
    for (std::size_t index = 0; index < demands_.size(); ++index) {
      market_.baseline[index] = static_cast<float>(demands_[index].weight * seconds[index]);
    }
    price_options(0);
  }

  Selection repriced(const Selection& selection) {
    set_prices();
    return {market_, {selection.chosen().begin(), selection.chosen().end()}};
  }

  /// Makes options of the cuboids in use, and gives them; or, if they are very many, only of the best.
  std::vector<std::size_t> offer_current() {
    std::vector<Proposal> proposals;
    for (const Cuboid& key : request_.current) {
      if (proposer_.is_allowed(mask_of(key))) {
        proposals.push_back({key, estimator_.cells(mask_of(key))});
      }
    }
    if (proposals.size() > kMostCuboidsToStartFrom) {
      admit(proposals, market_.baseline);
    } else {
      for (const Proposal& proposal : proposals) {
        if (known_.insert(proposal.key).second) {
          keys_.push_back(proposal.key);
        }
      }
      price_options(0);
    }
    std::vector<std::size_t> options(keys_.size());
    std::iota(options.begin(), options.end(), 0);
    return options;
  }

  /// Makes options of the proposals that promise the most per byte, given what the demands cost now.
  /// Gives whether there were any.
  bool admit(std::vector<Proposal> proposals, std::span<const float> costs) {
    std::erase_if(proposals, [&](const Proposal& proposal) { return known_.contains(proposal.key); });
    std::vector<std::pair<double, std::size_t>> ranked(proposals.size());
    parallel_for(proposals.size(), [&](std::size_t index) {
      const Proposal& proposal = proposals[index];
      const CuboidSize size = estimator_.size_with(proposal.key, proposal.cells);
      double benefit = proposal.replaced_benefit;
      for (const auto [demand, cost] : offers(proposal.key, size, costs)) {
        benefit += costs[demand] - cost;
      }
      // Small cuboids are charged a share of the budget, or they would take every place.
      ranked[index] = {-benefit / (size.bytes + market_.budget / 100), index};
    });
    std::ranges::sort(ranked);
    const std::size_t first = keys_.size();
    const double most_counts = kSampledRowsInARound / static_cast<double>(estimator_.sampled_rows() + 1);
    std::set<Mask> to_count;
    for (const auto& [rank, index] : ranked) {
      const Cuboid& key = proposals[index].key;
      if (const Mask dimensions = mask_of(key);
          !estimator_.is_prepared(dimensions) && !to_count.contains(dimensions)) {
        if (static_cast<double>(to_count.size()) >= most_counts) {
          continue;
        }
        to_count.insert(dimensions);
      }
      if (keys_.size() - first < kNewOptions && known_.insert(key).second) {
        keys_.push_back(key);
      }
    }
    price_options(first);
    return keys_.size() > first;
  }

  /// Takes the better of `best` and a fresh greedy choice, and searches around it.
  void settle(Selection& best) {
    Selection fresh(market_, {});
    fresh.fill();
    best.fill();
    best = fresh.score() < best.score() ? fresh : best;
    best.improve(kEffortOfARound);
  }

  void explore(Selection& best, int rounds) {
    admit(proposer_.for_demands(), market_.baseline);
    settle(best);
    for (int round = 1; round < rounds; ++round) {
      estimator_.control().check();
      std::vector<Proposal> proposals = proposer_.around(keys_of(best), best.losses(), best.costs());
      std::ranges::move(proposer_.for_demands(), std::back_inserter(proposals));
      if (!admit(std::move(proposals), best.costs())) {
        return;
      }
      settle(best);
    }
  }

  bool reorder_roots(const Selection& best) {
    bool changed = false;
    const std::vector<Cuboid> chosen = keys_of(best);
    // Many roots are small ones, and each trial prices them all.
    constexpr std::size_t kMostRoots = 8;
    for (Cuboid& root :
         std::span(roots_).first(request_.reorder_roots && roots_.size() <= kMostRoots ? roots_.size() : 0)) {
      if (std::ranges::count(request_.pinned, root) > 0) {
        continue;
      }
      double to_beat = model_.mean_seconds(demands_, kept(chosen)) * (1 - kGainToReorder);
      for (Cuboid& order : proposer_.other_orders(root)) {
        std::swap(root, order);
        if (const double seconds = model_.mean_seconds(demands_, kept(chosen)); seconds < to_beat) {
          to_beat = seconds;
          changed = true;
        } else {
          std::swap(root, order);
        }
      }
    }
    return changed;
  }

  Estimator& estimator_;
  const PlanRequest& request_;
  std::span<const Demand> demands_;
  CostModel model_;
  Proposer proposer_;
  std::vector<Cuboid> roots_;
  Market market_;
  std::vector<Cuboid> keys_;  ///< Of the market's options.
  std::set<Cuboid> known_;
};

}  // namespace

std::vector<Cuboid> plan_cuboids(Estimator& estimator, const PlanRequest& request) {
  return Search(estimator, request).run();
}

double default_budget(Estimator& estimator, std::span<const Cuboid> kept) {
  constexpr double kLeastRoom = 16 << 20;
  const double bytes = estimator.total_bytes(kept);
  return bytes + std::max(2 * bytes, kLeastRoom);
}

}  // namespace cubit::advisor
