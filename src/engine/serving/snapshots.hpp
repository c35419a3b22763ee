#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "engine/definitions/project.hpp"

namespace cubit::engine {

class Snapshot;

/// The latest definitions and snapshot of each project. Any thread may call any method.
class Snapshots {
 public:
  explicit Snapshots(Home& home) : home_(home) {}

  /// As it is defined now.
  std::shared_ptr<const Project> project(const std::string& name);

  std::shared_ptr<const Snapshot> current(const std::string& name);
  void end_all();

 private:
  /// A project outlasts its snapshot, and so keeps its SQL engine.
  struct Served {
    std::shared_ptr<const Project> project;
    std::shared_ptr<const Snapshot> snapshot;
  };

  /// Call it with the mutex held.
  Served& reload(const std::string& key);

  Home& home_;
  std::mutex mutex_;
  std::map<std::string, Served> served_;  ///< By the name that callers give, in lower case.
};

}  // namespace cubit::engine
