#include "answers/differential/history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "base/text.hpp"
#include "engine/planning/planning.hpp"

namespace cubit::test {
namespace {

constexpr const char* kCube = "totals";
constexpr std::uint64_t kTinyMemory = 1 << 20;

}  // namespace

History::History(Trial& trial) : trial_(trial), random_(trial.random) {
  append();
  append();
  trial_.cube.set_options(
      random_.pick({"", "", "    auto_merge: [3d, 7d]\n", "    auto_merge: [2d]\n    volatile: 3d\n"}));
  trial_.apply();
  if (random_.percent(80)) {
    build_all();
  }
}

void History::take_random_step() {
  const auto step = random_.pick({
      &History::append,        &History::append,       &History::append,         &History::add_late_rows,
      &History::add_late_rows, &History::rewrite_file, &History::remove_file,    &History::change_lookup,
      &History::change_lookup, &History::build_all,    &History::build_all,      &History::build_all,
      &History::build_range,   &History::build_range,  &History::build_range,    &History::refresh_range,
      &History::merge_range,   &History::merge_range,  &History::delete_segment, &History::change_cube,
      &History::change_cube,   &History::restart,      &History::optimize,       &History::optimize,
  });
  (this->*step)();
  trial_.home.engine().poll();
}

void History::catch_up() {
  build_all();
  if (trial_.home.build({.cube = kCube}).job) {
    throw std::runtime_error("A second build found work to do.");
  }
  Control control;
  const engine::VerifyReport report = trial_.home.engine().verify({.cube = kCube}, control);
  if (!report.problems.empty()) {
    throw std::runtime_error("verify found: " + join(report.problems, "\n"));
  }
}

void History::append() {
  const int days = random_.pick({1, 1, 2, 6});
  const int first = std::min(today_ + random_.pick({0, 0, 0, 4}), kDays - days);
  trial_.note(trial_.files.add_fact_file(random_row_count(), first, days));
  today_ = first + days;
}

void History::add_late_rows() {
  const int first = random_.below(today_);
  const int days = random_.between(1, today_ - first);
  trial_.note(trial_.files.add_fact_file(random_.pick({1, 20, 300}), first, days));
}

void History::rewrite_file() { trial_.note(trial_.files.rewrite_fact_file()); }

void History::remove_file() {
  if (trial_.files.fact_file_count() > 1) {
    trial_.note(trial_.files.remove_fact_file());
    lost_files_ = true;
  }
}

void History::change_lookup() {
  if (trial_.star.tables.size() > 1) {
    trial_.note(trial_.files.change_lookup());
  }
}

void History::build_all() { run_job("build", &TestHome::build, {.cube = kCube}); }

void History::build_range() { run_job("build", &TestHome::build, random_range()); }

void History::refresh_range() { run_job("refresh", &TestHome::refresh, random_range()); }

void History::merge_range() {
  run_job("merge", &TestHome::merge,
          random_.percent(50) ? random_range() : engine::RangeRequest{.cube = kCube});
}

void History::delete_segment() {
  std::vector<engine::SegmentInfo> segments = trial_.home.engine().segments({.cube = kCube}).segments;
  std::erase_if(segments,
                [](const auto& segment) { return segment.status != engine::SegmentStatus::kReady; });
  if (!segments.empty()) {
    const std::string name = random_.pick(segments).name;
    trial_.note("delete segment " + name);
    trial_.home.engine().delete_segment({.cube = kCube}, name);
  }
}

void History::change_cube() {
  trial_.note("change the cube from\n" + trial_.cube.yaml());
  trial_.cube.change(random_);
  trial_.apply(/*force=*/true);
  changed_cube_ = true;
}

void History::optimize() {
  const bool reset = random_.percent(15);
  const std::uint64_t budget = reset ? 0 : random_.pick({0, 1, 20'000, 200'000});
  trial_.note(reset ? "optimize --reset" : fmt::format("optimize --budget {}", budget));
  try {
    Control control;
    engine::Planning(trial_.home.engine().core(), nullptr)
        .optimize({.cube = {kCube}, .budget = budget, .reset = reset}, control);
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::kNotFound) {
      throw;
    }
    trial_.note("  no rows are built");
  }
}

void History::restart() {
  const std::uint64_t memory = random_.percent(50) ? kTinyMemory : 0;
  trial_.note(fmt::format("restart with --memory {}", memory));
  trial_.home.restart(memory);
}

int History::random_row_count() { return random_.between(0, trial_.star.tables.front().rows / 3 + 3); }

engine::RangeRequest History::random_range() {
  const int first = random_.below(today_);
  const int end = random_.between(first + 1, std::min(first + 8, today_ + 1));
  return {.cube = kCube, .from = random_.percent(20) ? "" : date_of_day(first), .to = date_of_day(end)};
}

void History::run_job(std::string_view verb, Job job, engine::RangeRequest request) {
  trial_.note(fmt::format("{} [{}, {})", verb, request.from, request.to));
  try {
    (trial_.home.*job)(request);
  } catch (const UserError& error) {
    trial_.note(fmt::format("  refused: {}", error.what()));
    if (error.code() == ErrorCode::kNotFound && job == &TestHome::refresh) {
      return;  // No segment lies in the range.
    }
    const bool may_discard = job == &TestHome::merge ? changed_cube_ : lost_files_;
    if (error.code() != ErrorCode::kNeedsForce || !may_discard) {
      throw;
    }
    trial_.check_queries(2);
    trial_.note("  again, with --force");
    request.force = true;
    (trial_.home.*job)(request);
  }
}

}  // namespace cubit::test
