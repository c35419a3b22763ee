#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <thread>

#include "cli/interrupt.hpp"

namespace cubit::cli {

/// A step of a long operation, some way in.
struct StepProgress {
  std::string name;
  std::uint64_t total = 0;  ///< 0 if unknown.
  std::string unit;
  std::uint64_t done = 0;
  double seconds = 0;
};

/// "Read the rows: 1,200,000 of 6,000,000 rows, 2,400,000 rows/s, 2 s left".
std::string describe(const StepProgress& step);

/// Shows the steps of a long operation on standard error: on a terminal in one line that it keeps rewriting,
/// elsewhere in a line now and then. A quick operation shows nothing. Ctrl-C cancels it.
class Progress final : public Control {
 public:
  Progress();

  void begin_step(std::string_view name, std::uint64_t total, std::string_view unit) override;
  void advance(std::uint64_t done) override { done_.fetch_add(done, std::memory_order_relaxed); }

 private:
  using Clock = std::chrono::steady_clock;

  void show(const std::stop_token& stop);

  std::mutex mutex_;
  StepProgress step_;
  Clock::time_point step_began_;
  std::atomic<std::uint64_t> done_ = 0;
  CancelOnSignal interruptible_{*this};
  std::jthread display_;
};

/// Returns what `work` does with a Progress, whose line is gone by then.
template <class Work>
auto with_progress(Work&& work) {
  Progress progress;
  return work(progress);
}

}  // namespace cubit::cli
