#include <fmt/core.h>
#include <gtest/gtest.h>

#include "answers/differential/history.hpp"
#include "answers/differential/trial.hpp"

namespace cubit::test {
namespace {

/// With fewer queries than this, as when one trial is repeated, shares say nothing.
constexpr int kEnoughQueries = 300;

/// Right answers prove little unless they have rows and come from the cube.
void expect_meaningful(const Tally& tally, const std::vector<std::string>& routes, int percent) {
  int routed = 0;
  for (const std::string& route : routes) {
    routed += tally.fitting_routes.contains(route) ? tally.fitting_routes.at(route) : 0;
  }
  fmt::print("{} queries, {} compared, {} with rows, {} fit the cube and went: {}\n", tally.asked,
             tally.compared, tally.with_rows, tally.fitting, testing::PrintToString(tally.fitting_routes));
  if (tally.asked >= kEnoughQueries) {
    EXPECT_GE(tally.compared, tally.asked * 95 / 100);
    EXPECT_GE(tally.with_rows, tally.asked * 60 / 100);
    EXPECT_GE(tally.fitting, tally.asked * 80 / 100);
    EXPECT_GE(routed, tally.fitting * percent / 100) << testing::PrintToString(tally.obstacles);
  }
}

TEST(DifferentialTest, RandomCubesAnswerAsTheRawRowsDo) {
  const Tally tally = run_trials(40, /*always_partitioned=*/false, [](Trial& trial) {
    const int files = trial.random.pick({1, 1, 3});
    for (int i = 0; i < files; ++i) {
      const int first_day = trial.random.below(kDays / 2);
      trial.note(trial.files.add_fact_file(trial.star.tables.front().rows / files, first_day, kDays / 2));
    }
    trial.apply();
    trial.home.build({.cube = "totals"});
    trial.check_queries(30);
  });
  expect_meaningful(tally, {"cube"}, 95);
}

TEST(DifferentialTest, AnswersStayRightThroughRandomHistories) {
  const Tally tally = run_trials(15, /*always_partitioned=*/true, [](Trial& trial) {
    History history(trial);
    for (int step = 0; step < 20; ++step) {
      history.take_random_step();
      trial.check_queries(3);
    }
    history.catch_up();
    trial.check_queries(10);
  });
  expect_meaningful(tally, {"cube", "mixed"}, 50);
}

}  // namespace
}  // namespace cubit::test
