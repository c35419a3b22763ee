#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <map>
#include <span>
#include <string>
#include <tuple>

#include "engine/jobs/triggers.hpp"
#include "engine/scheduler/options.hpp"

namespace cubit::engine {

/// Fires triggers at their times. For one thread at a time.
class TriggerClock {
 public:
  /// The arguments must outlive it.
  TriggerClock(Core& core, const SchedulerOptions& options, std::span<const Trigger> triggers)
      : core_(core), options_(options), triggers_(triggers) {}
  ~TriggerClock() { stop(); }

  void fire_if_due(const std::shared_ptr<const Project>& project, const Cube& cube);

  /// The time since the start of its last firing that succeeded, or else of its first; 0 before that.
  std::chrono::milliseconds since_success(const Trigger& trigger, const Cube& cube) const;

  /// Cancels what is firing, and waits for it.
  void stop();

 private:
  using Clock = std::chrono::steady_clock;

  /// One trigger of one cube. While it fires, it belongs to that thread.
  struct Series {
    Clock::time_point next;
    int failures = 0;
    std::atomic<Clock::time_point> succeeded = Clock::now();  ///< Any thread may read this one.
    Control control;
    std::future<void> firing;
  };

  void fire(const Trigger& trigger, const std::shared_ptr<const Project>& project, const Cube& cube,
            Series& series, Duration period);

  Core& core_;
  const SchedulerOptions& options_;
  std::span<const Trigger> triggers_;
  std::map<std::tuple<std::string_view, std::string, std::string>, Series> series_;
};

}  // namespace cubit::engine
