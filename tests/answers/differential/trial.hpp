#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "answers/differential/random_cube.hpp"
#include "answers/differential/random_star.hpp"
#include "answers/differential/source_files.hpp"
#include "support/test_home.hpp"

namespace cubit::test {

/// What became of the queries of many trials.
struct Tally {
  int asked = 0;
  int compared = 0;  ///< The rest failed on DuckDB.
  int with_rows = 0;
  int pushed_down = 0;
  int fitting = 0;  ///< Of those compared, the ones that keep to what the cube holds.
  std::map<std::string, int> fitting_routes;  ///< By route.
  std::map<std::string, int> obstacles;       ///< Why those were not answered from the cube alone.
};

/// One seed's star, files, cube and home.
class Trial {
 public:
  Trial(std::uint64_t seed, bool always_partitioned, Tally& tally);

  /// Adds a line to the history that a failure prints.
  void note(const std::string& step) { history_ += "  " + step + '\n'; }

  void apply(bool force = false);

  /// Throws unless each of `count` random queries gets DuckDB's answer.
  /// CUBIT_TEST_DEPTH multiplies them, less so for large stars.
  void check_queries(int count);

  /// How to look into a failure. The trial's folder is then left behind.
  std::string reproduction();

  Random random;
  ReferenceDatabase reference;
  TestHome home;
  const RandomStar star;
  SourceFiles files;
  RandomCube cube;

  /// Gives the YAML of the star's tables. By default they are the files.
  std::function<std::string()> tables_yaml = [this] { return files.tables_yaml(); };

 private:
  void check_query();

  Tally& tally_;
  std::string history_;
  std::string last_query_;
};

/// Runs `script` on a trial for each seed, and fails the test with a reproduction for each that throws.
/// CUBIT_TEST_SEED sets the first seed and CUBIT_TEST_TRIALS their number.
Tally run_trials(int default_trials, bool always_partitioned, const std::function<void(Trial&)>& script);

}  // namespace cubit::test
