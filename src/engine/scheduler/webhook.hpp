#pragma once

#include <chrono>

#include "engine/home/home.hpp"
#include "engine/scheduler/options.hpp"

namespace cubit::engine {

/// Posts the metastore's events, in order. For one thread at a time.
class Webhook {
 public:
  /// Throws UserError if libcurl is missing. No message shows the address. The arguments must outlive
  /// it.
  Webhook(Home& home, const SchedulerOptions& options);

  /// An event that does not get through holds up the rest, and is tried less and less often, for a day.
  void deliver(Control& control);

 private:
  Home& home_;
  const SchedulerOptions& options_;
  int failures_ = 0;
  std::chrono::steady_clock::time_point next_try_;
};

}  // namespace cubit::engine
