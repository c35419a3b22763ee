#pragma once

#include <functional>
#include <memory>

#include "engine/scheduler/options.hpp"

namespace cubit::engine {

class Core;

/// While it lives, it runs the home's queued jobs. Any number may share a metastore. One of them at a time
/// also keeps time for all: it submits automatic builds, fires triggers, calls the webhook and cleans up. All
/// that it must remember is in the metastore, so it can be killed at any moment.
class Scheduler {
 public:
  /// `core` must outlive it.
  Scheduler(Core& core, SchedulerOptions options);

  /// Stops its jobs within moments, and puts them back in the queue.
  ~Scheduler();

  /// Gives the seconds since the continuous cube that is furthest behind had all its topic's messages; 0
  /// unless this scheduler keeps the time. It may outlive the scheduler.
  std::function<double()> stream_lag_gauge() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cubit::engine
