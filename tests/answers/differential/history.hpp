#pragma once

#include "answers/differential/trial.hpp"

namespace cubit::test {

/// Takes a partitioned trial through random changes to its source, its segments and its cube.
/// To test another kind of step, add it to the table in history.cpp.
class History {
 public:
  /// Writes the first days' rows and applies the cube, and usually builds it.
  explicit History(Trial& trial);

  void take_random_step();

  /// Builds whatever is missing or stale. Throws unless that leaves nothing to do, and `verify` finds no
  /// problem.
  void catch_up();

 private:
  void append();
  void add_late_rows();
  void rewrite_file();
  void remove_file();
  void change_lookup();
  void build_all();
  void build_range();
  void refresh_range();
  void merge_range();
  void delete_segment();
  void change_cube();
  void optimize();
  void restart();

  int random_row_count();
  engine::RangeRequest random_range();

  using Job = engine::JobReport (TestHome::*)(const engine::RangeRequest&);
  void run_job(std::string_view verb, Job job, engine::RangeRequest request);

  Trial& trial_;
  Random& random_;
  int today_ = 0;  ///< The first day with no rows yet.
  bool lost_files_ = false;
  bool changed_cube_ = false;
};

}  // namespace cubit::test
