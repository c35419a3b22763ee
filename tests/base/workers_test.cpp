#include "base/workers.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <latch>
#include <stdexcept>
#include <thread>

#include "base/parallel.hpp"

namespace cubit {
namespace {

int niceness() { return ::getpriority(PRIO_PROCESS, 0); }

TEST(WorkersTest, AllOfThemTakeTasksAndOnlyTheyAreNicer) {
  const int usual = niceness();
  Workers::run(2, 3, [&] {
    for (int round = 0; round < 3; ++round) {
      // Long enough for a helper to fall asleep.
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      std::latch together(static_cast<std::ptrdiff_t>(thread_count()));
      parallel_for(thread_count(), [&](std::size_t) {
        together.arrive_and_wait();
        EXPECT_EQ(niceness(), std::min(usual + 3, 19));
        EXPECT_NE(Workers::current(), nullptr);
      });
    }
  });
  parallel_for(100, [&](std::size_t) { EXPECT_EQ(niceness(), usual); });
}

TEST(WorkersTest, OneOfThemRunsEveryTaskItselfAndFailuresComeBack) {
  const auto work = [] {
    EXPECT_EQ(thread_count(), 1);
    const std::thread::id own = std::this_thread::get_id();
    parallel_for(1000, [&](std::size_t) { EXPECT_EQ(std::this_thread::get_id(), own); });
    parallel_for(2, [](std::size_t) { throw std::range_error("too far"); });
  };
  EXPECT_THROW(Workers::run(1, 0, work), std::range_error);
}

}  // namespace
}  // namespace cubit
