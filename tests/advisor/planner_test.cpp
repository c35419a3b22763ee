#include "advisor/planner.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "advisor/cost_model.hpp"
#include "advisor/made_up_rows.hpp"
#include "support/random.hpp"

namespace cubit::advisor {
namespace {

using test::drawn;
using testing::Contains;
using testing::ElementsAre;
using testing::Not;

/// The least mean cost of any set of cuboids, in any key orders, that fits beside the base.
class FullSearch {
 public:
  FullSearch(Estimator& estimator, std::span<const Demand> demands, const Cuboid& base) {
    const CostModel model(estimator);
    const auto costs_of = [&](std::vector<Cuboid> cuboids) {
      std::vector<double> costs = model.best_seconds(demands, cuboids);
      for (std::size_t index = 0; index < costs.size(); ++index) {
        costs[index] *= demands[index].weight;
      }
      return costs;
    };
    baseline_ = costs_of({base});
    for (Mask dimensions = 0; dimensions <= mask_of(base); ++dimensions) {
      Cuboid key = dimensions_of(dimensions);
      do {
        candidates_.push_back({estimator.size(key).bytes, costs_of({base, key})});
      } while (std::ranges::next_permutation(key).found);
    }
  }

  double best(double bytes) {
    best_ = HUGE_VAL;
    serve(0, baseline_, bytes);
    return best_;
  }

 private:
  struct Candidate {
    double bytes;
    std::vector<double> costs;
  };

  /// Tries each cuboid that would make `demand` cheaper, and none. Those before it are settled.
  void serve(std::size_t demand, const std::vector<double>& costs, double bytes) {
    best_ = std::min(best_, std::accumulate(costs.begin(), costs.end(), 0.0));
    std::vector<double> least = costs;
    for (const Candidate& candidate : candidates_) {
      for (std::size_t later = demand; candidate.bytes <= bytes && later < costs.size(); ++later) {
        least[later] = std::min(least[later], candidate.costs[later]);
      }
    }
    if (demand == costs.size() || std::accumulate(least.begin(), least.end(), 0.0) >= best_) {
      return;
    }
    for (const Candidate& candidate : candidates_) {
      if (candidate.bytes <= bytes && candidate.costs[demand] < costs[demand]) {
        std::vector<double> lowered(costs.size());
        std::ranges::transform(costs, candidate.costs, lowered.begin(), std::ranges::min);
        serve(demand + 1, lowered, bytes - candidate.bytes);
      }
    }
    serve(demand + 1, costs, bytes);
  }

  std::vector<double> baseline_;
  std::vector<Candidate> candidates_;
  double best_ = 0;
};

std::vector<Demand> random_demands(test::Random& random, const Cuboid& base, int count) {
  std::vector<Demand> demands;
  for (int index = 0; index < count; ++index) {
    Demand& demand = demands.emplace_back(Demand{.weight = static_cast<double>(random.between(1, 20))});
    for (const std::uint16_t dimension : random.sample(base, random.between(1, 3))) {
      (random.percent(60)   ? demand.grouped
       : random.percent(70) ? demand.equal
                            : demand.ranged) |= bit(dimension);
    }
  }
  return normalized(demands);
}

TEST(PlannerTest, ComesWithinFivePercentOfTheOptimum) {
  test::MadeUpRows rows({drawn("i", 1, 400, 2), drawn("i", 2, 90), drawn("i", 3, 30, 3), drawn("i", 4, 12),
                         drawn("i", 5, 1500, 2)},
                        400'000);
  Estimator estimator = rows.from_segment();
  std::vector<Mask> lattice(32);
  std::iota(lattice.begin(), lattice.end(), 0);
  estimator.refine(lattice);
  const double base_bytes = estimator.total_bytes({&rows.base(), 1});
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    test::Random random(seed);
    const double spare = base_bytes * random.pick({0.05, 0.2, 0.5, 1.0});
    const PlanRequest request{.workload = random_demands(random, rows.base(), 7),
                              .budget_bytes = base_bytes + spare,
                              .size_margin = 1,
                              .roots = {rows.base()},
                              .reorder_roots = false};
    const std::vector<Cuboid> planned = plan_cuboids(estimator, request);
    EXPECT_LE(estimator.total_bytes(planned), request.budget_bytes);
    EXPECT_LE(CostModel(estimator).mean_seconds(request.workload, planned),
              1.05 * FullSearch(estimator, request.workload, rows.base()).best(spare));
  }
}

class PlanningRulesTest : public testing::Test {
 protected:
  std::vector<Cuboid> plan(const std::vector<Demand>& demands) {
    request_.workload = normalized(demands);
    return plan_cuboids(estimator_, request_);
  }

  test::MadeUpRows rows_{
      {drawn("i", 1, 300), drawn("i", 2, 300), drawn("i", 3, 20), drawn("i", 2, 300) + " % 7"}, 150'000};
  Estimator estimator_ = rows_.from_segment();
  PlanRequest request_{.budget_bytes = 1e9, .roots = {rows_.base()}, .reorder_roots = false};
};

TEST_F(PlanningRulesTest, PutsTheFilteredDimensionFirstAndAddsThoseThatItDecides) {
  EXPECT_THAT(
      plan({{.grouped = bit(0), .equal = bit(1)}, {.grouped = bit(3), .equal = bit(1), .ranged = bit(0)}}),
      ElementsAre(rows_.base(), ElementsAre(1, 0, 3)));
}

TEST_F(PlanningRulesTest, SortsTheBaseAnewWhereNothingElseFits) {
  request_.budget_bytes = 1;
  request_.reorder_roots = true;
  EXPECT_THAT(plan({{.grouped = bit(0) | bit(1), .equal = bit(2)}}), ElementsAre(ElementsAre(2, 0, 1, 3)));
}

TEST_F(PlanningRulesTest, KeepsPinnedCuboidsAndNeverChoosesExcludedOnes) {
  request_.pinned = {{1, 0}};
  request_.excluded = {bit(2)};
  const std::vector<Cuboid> planned = plan({{.grouped = bit(2)}});
  ASSERT_THAT(planned, ElementsAre(Cuboid{1, 0}, rows_.base(), Contains(2)));
  EXPECT_THAT(planned, Not(Contains(Cuboid{2})));

  request_.budget_bytes = 1;
  EXPECT_THAT(plan({{.grouped = bit(2)}}), ElementsAre(Cuboid{1, 0}, rows_.base()));
}

TEST_F(PlanningRulesTest, LeavesAGoodDesignAloneButForWhatIsUnused) {
  request_.current = {rows_.base(), {3, 2}, {0, 1}};
  EXPECT_THAT(plan({{.grouped = bit(2)}}), ElementsAre(rows_.base(), Cuboid{3, 2}));
}

TEST(PlannerTest, PlansForAnyQueriesOnSixtyFourDimensions) {
  std::vector<std::string> columns;
  for (int salt = 0; salt < 64; ++salt) {
    columns.push_back(drawn("i", salt, 2 + salt % 5));
  }
  test::MadeUpRows rows(columns, 20'000);
  Estimator estimator = rows.from_segment();
  const PlanRequest request{.workload = expected_workload({}, mask_of(rows.base()), 0),
                            .budget_bytes = 2 * estimator.total_bytes({&rows.base(), 1}),
                            .roots = {rows.base()}};
  const std::vector<Cuboid> planned = plan_cuboids(estimator, request);
  EXPECT_LE(estimator.total_bytes(planned), request.budget_bytes);
  for (std::size_t dimension = 0; dimension < columns.size(); ++dimension) {
    const auto serves = [&](const Cuboid& key) {
      return key != rows.base() && covers(mask_of(key), bit(dimension));
    };
    EXPECT_TRUE(std::ranges::any_of(planned, serves)) << dimension;
  }
}

TEST(WorkloadTest, ExpectsFewerSurprisesTheMoreOftenShapesRepeat) {
  const auto weight_of_seen = [](double count) {
    const std::vector<Demand> seen = {{.grouped = bit(0) | bit(1), .equal = bit(2), .weight = count}};
    return expected_workload(seen, first_dimensions(20), 0).front().weight;
  };
  EXPECT_LT(weight_of_seen(1), 0.95);
  EXPECT_GT(weight_of_seen(1000), 0.999);
}

}  // namespace
}  // namespace cubit::advisor
