#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <thread>

#include "engine/home/home.hpp"
#include "engine/scheduler/options.hpp"

namespace cubit::engine {

/// Starts pending jobs as far as there are places and memory for them. Each has threads, a connection to the
/// metastore and a SQL engine of its own, so it shares no lock and no pool with queries. For one thread at a
/// time.
class Dispatcher {
 public:
  /// `on_end` is called from a job's thread when that has ended. The references must outlive it.
  Dispatcher(Home& home, const SchedulerOptions& options, std::function<void()> on_end);

  /// Stops the jobs, which go back to the queue.
  ~Dispatcher();

  void start_jobs();

 private:
  struct Running {
    std::uint64_t memory_bytes = 0;
    std::size_t threads = 0;
    Control control;
    std::atomic<bool> ended = false;
    std::jthread thread;
  };

  /// Returns false if the job must wait for memory.
  bool try_to_start(const catalog::Job& job);
  void fail_to_start(const catalog::Job& job, const UserError& error);
  void run(const catalog::Job& job, Running& running);

  Home& home_;
  const SchedulerOptions& options_;
  std::function<void()> on_end_;
  std::uint64_t budget_;
  std::map<catalog::JobId, Running> running_;
};

}  // namespace cubit::engine
