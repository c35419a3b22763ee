#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "base/control.hpp"
#include "base/time_range.hpp"

namespace cubit::engine {

/// A thread that does something again and again, with a pause between.
class Periodic {
 public:
  using Report = std::function<void(const std::string&)>;

  /// What `work` throws goes to `report`, but not twice running.
  Periodic(std::chrono::milliseconds pause, std::function<void(Control&)> work, Report report);

  /// Cancels the work, and waits for it.
  ~Periodic();

  /// Cuts the current or next pause short.
  void wake();

 private:
  void loop(std::chrono::milliseconds pause, const std::function<void(Control&)>& work, const Report& report);

  Control control_;
  std::mutex mutex_;
  std::condition_variable signal_;
  bool woken_ = false;
  std::jthread thread_;
};

/// How long to wait after `failures` in a row: `first` after one, and twice as long after each more.
inline Duration back_off(Duration first, int failures, Duration longest) {
  return std::min(first << std::clamp(failures - 1, 0, 20), std::max(first, longest));
}

}  // namespace cubit::engine
