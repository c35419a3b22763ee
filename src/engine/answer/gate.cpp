#include "engine/answer/gate.hpp"

#include <ctime>

namespace cubit::engine {
namespace {

std::chrono::nanoseconds thread_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

// It goes by the thread's own time, so that a light query on a busy machine stays light. Reading that takes a
// system call, which most queries end too soon to make.
void GatedWork::check() {
  constexpr std::chrono::milliseconds kUntimed(10);
  constexpr std::chrono::milliseconds kLight(40);
  control_.check();
  if (std::this_thread::get_id() != thread_ || std::chrono::steady_clock::now() - started_ < kUntimed) {
    return;
  }
  if (!timed_from_) {
    timed_from_ = thread_time();
  } else if (thread_time() - *timed_from_ > kLight) {
    thread_ = std::thread::id();
    gate_.before_heavy_work();
  }
}

std::string describe_as_list(std::span<const Obstacle> obstacles) {
  std::string lines = obstacles.empty() ? "\n  It reads them without aggregating them." : "";
  for (const Obstacle& obstacle : obstacles) {
    lines += "\n  " + describe(obstacle);
  }
  return lines;
}

}  // namespace cubit::engine
