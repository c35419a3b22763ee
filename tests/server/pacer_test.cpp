#include "server/net/pacer.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>
#include <vector>

namespace cubit::net {
namespace {

TEST(PacerTest, NoMoreRunAtOnceThanThereArePlaces) {
  Pacer pacer(2, std::chrono::hours(1));
  std::atomic<int> running = 0;
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 16; ++thread) {
    threads.emplace_back([&] {
      for (int round = 0; round < 20; ++round) {
        const Pacer::Ticket ticket = pacer.enter();
        EXPECT_LE(++running, 2);
        std::this_thread::sleep_for(std::chrono::microseconds(50));
        --running;
        pacer.leave(ticket);
      }
    });
  }
}

TEST(PacerTest, ThoseWhoNeverLeaveKeepNobodyOut) {
  Pacer pacer(1, std::chrono::milliseconds(1));
  std::atomic<int> entered = 0;
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 16; ++thread) {
    threads.emplace_back([&] { entered += pacer.enter() != 0 ? 1 : 0; });
  }
  threads.clear();
  EXPECT_EQ(entered, 16);
}

}  // namespace
}  // namespace cubit::net
