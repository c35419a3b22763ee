#include "answers/differential/trial.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "answers/differential/random_query.hpp"

namespace cubit::test {
namespace {

constexpr int kMostFailuresShown = 5;
constexpr int kRowsOfCheapQuery = 1'000;

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : std::stoull(value);
}

std::uint64_t depth() { return setting("CUBIT_TEST_DEPTH", 1); }

}  // namespace

Trial::Trial(std::uint64_t seed, bool always_partitioned, Tally& tally)
    : random(seed),
      star(random, reference, always_partitioned || random.percent(30)),
      files(random, star, reference, home.folder()),
      cube(random, star),
      tally_(tally) {}

void Trial::apply(bool force) { home.apply(tables_yaml() + star.model_yaml() + cube.yaml(), force); }

void Trial::check_queries(int count) {
  const std::uint64_t cost = 1 + star.tables.front().rows / kRowsOfCheapQuery;
  const std::uint64_t rounds = std::max<std::uint64_t>(1, depth() / cost);
  for (std::uint64_t left = count * rounds; left > 0; --left) {
    check_query();
  }
  last_query_.clear();
}

void Trial::check_query() {
  const RandomQuery query = random_query(random, star, cube);
  const bool use_cache = random.percent(80);
  last_query_ = query.sql;
  ++tally_.asked;
  Answer expected;
  try {
    expected = reference.query(query.sql);
  } catch (const ReferenceError&) {
    return;
  }
  ++tally_.compared;
  tally_.with_rows += expected.rows.empty() ? 0 : 1;

  RoutedAnswer actual = home.query(query.sql, {.use_cache = use_cache});
  if (const std::string wrong = difference(std::move(actual.answer), std::move(expected), query.order);
      !wrong.empty()) {
    throw std::runtime_error(fmt::format("A wrong answer, by the route '{}'. {}", actual.route, wrong));
  }
  tally_.pushed_down += actual.pushed_down ? 1 : 0;
  if (query.fits_cube) {
    ++tally_.fitting;
    ++tally_.fitting_routes[actual.route];
    if (actual.route == "source") {
      ++tally_.obstacles[home.obstacles(query.sql)];
    }
  }
}

std::string Trial::reproduction() {
  home.folder().keep();
  std::string text =
      fmt::format("The data and project.yaml are in {}. What happened:\n{}", home.folder().path(), history_);
  if (!last_query_.empty()) {
    text += fmt::format(
        "{}\nTo run that again, or with --no-cube on the raw rows:\n  build/cubit --home {} sql --file {}\n",
        last_query_, home.path(), home.folder().write("query.sql", last_query_));
  }
  return text;
}

Tally run_trials(int default_trials, bool always_partitioned, const std::function<void(Trial&)>& script) {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  const std::uint64_t first = setting("CUBIT_TEST_SEED", 1);
  const std::uint64_t end = first + setting("CUBIT_TEST_TRIALS", default_trials);
  Tally tally;
  int failures = 0;
  for (std::uint64_t seed = first; seed < end && failures < kMostFailuresShown; ++seed) {
    fmt::print(stderr, "{}{}", seed, seed + 1 < end ? ' ' : '\n');  // A crash prints nothing else.
    Trial trial(seed, always_partitioned, tally);
    try {
      script(trial);
    } catch (const std::exception& error) {
      ++failures;
      ADD_FAILURE() << error.what() << '\n'
                    << trial.reproduction()
                    << fmt::format(
                           "To repeat the trial:\n  CUBIT_TEST_SEED={} CUBIT_TEST_TRIALS=1 "
                           "CUBIT_TEST_DEPTH={} build/tests/answers_test "
                           "--gtest_filter={}.{}",
                           seed, depth(), test.test_suite_name(), test.name());
    }
  }
  return tally;
}

}  // namespace cubit::test
