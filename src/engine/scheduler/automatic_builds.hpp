#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "engine/definitions/project.hpp"
#include "engine/scheduler/options.hpp"

namespace cubit::engine {

/// Submits the builds that cubes' schedules call for. A cube has one at a time, so any number of missed times
/// make one build. For one thread at a time.
class AutomaticBuilds {
 public:
  /// The arguments must outlive it.
  AutomaticBuilds(Home& home, const SchedulerOptions& options) : home_(home), options_(options) {}

  void submit_if_due(const std::shared_ptr<const Project>& project, const Cube& cube);

 private:
  /// What the last look at a cube's files found.
  struct Look {
    std::string files;
    Time time = kOpenStart;
    Time settled_time = 0;  ///< When `settled` was last brought up to date.
    std::string settled;
  };

  /// Stands for the model's files as they were when they last lay still. Empty until that is known.
  const std::string& settled_files(const std::shared_ptr<const Project>& project, const Cube& cube);

  Home& home_;
  const SchedulerOptions& options_;
  std::map<std::pair<std::string, std::string>, Look> looks_;
};

}  // namespace cubit::engine
