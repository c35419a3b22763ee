#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "answers/differential/database_copy.hpp"
#include "answers/differential/history.hpp"

namespace cubit::test {
namespace {

/// tests/integration/test_databases.py starts the databases, and runs these tests on each.
class DatabaseDifferentialTest : public testing::Test {
 protected:
  void SetUp() override {
    if (url == nullptr) {
      GTEST_SKIP() << "CUBIT_TEST_DATABASE names no database whose tables the test may replace.";
    }
  }

  const char* url = std::getenv("CUBIT_TEST_DATABASE");
};

TEST_F(DatabaseDifferentialTest, QueriesThatArePushedDownAnswerAsTheRawRowsDo) {
  const Tally tally = run_trials(3, /*always_partitioned=*/false, [&](Trial& trial) {
    const DatabaseCopy copy(trial, url);
    trial.note(trial.files.add_fact_file(std::min(trial.star.tables.front().rows, 3000), 0, kDays));
    trial.apply();
    trial.check_queries(25);
    trial.home.build({.cube = "totals"});
    trial.check_queries(5);
  });
  fmt::print("{} queries compared, {} pushed down\n", tally.compared, tally.pushed_down);
  EXPECT_GE(tally.pushed_down, tally.compared < 80 ? 0 : tally.compared / 40);
}

TEST_F(DatabaseDifferentialTest, AnswersAreAsOfTheLastBuildThroughRandomHistories) {
  run_trials(1, /*always_partitioned=*/true, [&](Trial& trial) {
    DatabaseCopy copy(trial, url);
    History history(trial);
    for (int step = 0; step < 8; ++step) {
      history.take_random_step();
      copy.update();
      // It checks every day, and leaves the others that have changed to queries.
      trial.home.build({.cube = "totals", .from = date_of_day(0), .to = date_of_day(1), .force = true});
      trial.check_queries(2);
    }
    history.catch_up();
    trial.check_queries(5);
  });
}

}  // namespace
}  // namespace cubit::test
