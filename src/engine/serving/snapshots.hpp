#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "engine/definitions/project.hpp"

namespace cubit::engine {

class Snapshot;

/// The latest definitions and snapshot of each project. Any thread may call any method.
class Snapshots {
 public:
  explicit Snapshots(Home& home) : home_(home) {}

  /// As it is defined now.
  std::shared_ptr<const Project> project(const std::string& name);

  /// Of all projects. While the metastore cannot be reached, those that it last gave.
  std::vector<std::string> project_names();

  /// The same as of the last `renew`, for queries, which must not wait for the metastore.
  std::vector<std::string> recent_project_names();

  std::shared_ptr<const Snapshot> current(const std::string& name);
  void end_all();

  /// For a server, which then calls `renew` often. A snapshot takes over what it can from the one before it,
  /// and goes on serving while the metastore cannot be reached.
  void keep_serving() { serving_ = true; }

  /// Replaces, without making queries wait, each snapshot that is older than `max_age` or that the metastore
  /// has moved on from.
  void renew(std::chrono::milliseconds max_age);

 private:
  using Clock = std::chrono::steady_clock;

  /// A project outlasts its snapshot, and so keeps its SQL engine.
  struct Served {
    std::shared_ptr<const Project> project;
    std::shared_ptr<const Snapshot> snapshot;
    bool ended = false;
    Clock::time_point taken;
    Clock::time_point used;
    std::uint64_t endings = 0;
  };

  std::shared_ptr<const Snapshot> take(const std::string& key, const Served& before);
  void renew(const std::string& key, const Served& before);

  Home& home_;
  std::atomic<bool> serving_ = false;
  Clock::time_point last_forgotten_ = Clock::now();  ///< Only `renew` uses it.
  std::mutex mutex_;
  std::vector<std::string> names_;
  bool names_ended_ = true;
  std::map<std::string, Served> served_;  ///< By the name that callers give, in lower case.
};

}  // namespace cubit::engine
