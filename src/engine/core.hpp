#pragma once

#include <memory>
#include <string>

#include "engine/definitions/project.hpp"

namespace cubit::engine {

class QueryService;
class Snapshot;
class Snapshots;

/// Returns what `action` does, running it again for as long as other commands overtake it.
template <class Action>
auto until_current(Action&& action) {
  constexpr int kMaxTries = 20;
  for (int tries = 1;; ++tries) {
    try {
      return action();
    } catch (const Outdated&) {
      if (tries == kMaxTries) {
        throw;
      }
    }
  }
}

/// What the Engine and the facades beside it share: the home, and what is known of its projects.
/// Any thread may call any method.
class Core {
 public:
  /// Ends the snapshots when it goes: a command that fails may still have changed something.
  class Changing {
   public:
    explicit Changing(Core& core) : core_(core) {}
    Changing(const Changing&) = delete;
    Changing& operator=(const Changing&) = delete;
    ~Changing() { core_.poll(); }

   private:
    Core& core_;
  };

  explicit Core(EngineOptions options);
  ~Core();

  Home& home() { return home_; }
  Snapshots& snapshots() { return *snapshots_; }
  QueryService& queries() { return *queries_; }

  /// Makes later queries see what has changed in the home and in the sources.
  void poll();

  /// As it is defined now, which takes a read of the metastore.
  std::shared_ptr<const Project> project(const std::string& name);

  /// The project as queries see it, which takes no I/O between polls.
  std::shared_ptr<const Snapshot> snapshot(const std::string& name);

  /// Returns `action(project, cube)` for the cube as it is defined now.
  template <class Action>
  auto read_cube(const CubeName& name, Action&& action) {
    return until_current([&] {
      const std::shared_ptr<const Project> current = project(name.project);
      return action(current, current->cube(name.cube));
    });
  }

  /// The same for an action that queries must see the effects of.
  template <class Action>
  auto with_cube(const CubeName& name, Action&& action) {
    const Changing changing(*this);
    return read_cube(name, action);
  }

 private:
  Home home_;
  std::unique_ptr<Snapshots> snapshots_;
  std::unique_ptr<QueryService> queries_;
};

}  // namespace cubit::engine
