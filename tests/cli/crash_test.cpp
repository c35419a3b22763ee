#include <chrono>
#include <csignal>
#include <thread>

#include "cli/program.hpp"
#include "support/random.hpp"

namespace cubit::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr int kDays = 12;
constexpr int kRows = 3000;

/// Building the whole cube writes a segment for each day.
class CrashTest : public ProgramTest {
 protected:
  CrashTest() { define_cube(kDays, kRows, ", auto_merge: [1d]"); }

  void expect_right_answer(const std::string& options = {}) {
    EXPECT_EQ(output("cubit sql --format csv 'SELECT sum(v) s FROM t' " + options),
              fmt::format("s\n{}\n", kDays * kRows * (kRows + 1) / 2));
  }

  /// Returns once a build has begun to write.
  void wait_for_a_file() {
    const std::string segments = folder_.path() + "/.cubit/segments";
    while (!std::filesystem::exists(segments) || std::filesystem::is_empty(segments)) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }

  void expect_only_listed_files() {
    EXPECT_EQ(output("ls .cubit/segments | wc -l"), output("cubit segments c | grep READY | wc -l"));
  }
};

TEST_F(CrashTest, AKillAtAnyMomentLosesNothing) {
  const auto start = std::chrono::steady_clock::now();
  output("cubit build c");
  const auto whole_build = std::chrono::steady_clock::now() - start;
  Random random(11);
  int kills = 0;
  for (int round = 0; round < 18; ++round) {
    const std::string command = std::array{"build", "refresh", "merge"}.at(round % 3);
    if (command == "build") {
      output("cubit cube purge c");
    }
    Process job(folder_, fmt::format("exec cubit {} c", command));
    std::this_thread::sleep_for(whole_build * random.below(command == "merge" ? 40 : 100) / 100);
    job.send(SIGKILL);
    kills += job.wait().status == 128 + SIGKILL ? 1 : 0;

    expect_right_answer(command == "build" ? "" : "--no-pushdown");
    EXPECT_THAT(output("cubit job list"), Not(HasSubstr("RUNNING")));
    output("cubit build c && cubit verify c");
  }
  EXPECT_GT(kills, 0);
  expect_right_answer("--no-pushdown");
}

TEST_F(CrashTest, AKilledJobIsNoticedAndCanBeRetried) {
  Process build(folder_, "exec cubit build c");
  wait_for_a_file();
  build.send(SIGKILL);
  build.wait();
  EXPECT_THAT(output("cubit job show 1"), HasSubstr("Status: ERROR"));
  EXPECT_THAT(output("cubit segments c"), HasSubstr("ERROR"));
  output("cubit job retry 1");
  expect_right_answer("--no-pushdown");
  expect_only_listed_files();
}

TEST_F(CrashTest, CtrlCLeavesNothingHalfMade) {
  Process build(folder_, "exec cubit build c");
  wait_for_a_file();
  build.send(SIGINT);
  EXPECT_EQ(build.wait().status, 128 + SIGINT);
  EXPECT_THAT(output("cubit job show 1"), HasSubstr("Status: CANCELLED"));
  expect_only_listed_files();
  expect_right_answer();
}

TEST_F(CrashTest, AWriteThatTheSystemRefusesChangesNothing) {
  output("cubit build c");
  const Outcome outcome = run("ulimit -f 1; cubit merge c");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("Cannot"));
  expect_only_listed_files();
  expect_right_answer("--no-pushdown");
}

TEST_F(CrashTest, SeparateProcessesBuildAtOnceBesideReaders) {
  Process early(folder_, "cubit build c --to 2024-01-05");
  Process late(folder_, "cubit build c --from 2024-01-05");
  Process all(folder_, "cubit build c");
  for (int round = 0; round < 3; ++round) {
    expect_right_answer();
  }
  for (Process* build : {&early, &late, &all}) {
    const Outcome outcome = build->wait();
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  }
  expect_right_answer("--no-pushdown");
}

}  // namespace
}  // namespace cubit::test
