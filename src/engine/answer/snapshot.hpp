#pragma once

#include <atomic>
#include <map>
#include <memory>

#include "engine/answer/served_cube.hpp"

namespace cubit::engine {

/// All that queries know of one project between two polls. Each piece is loaded by the first query that needs
/// it; later ones do no I/O for it. Any thread may call any method.
class Snapshot {
 public:
  Snapshot(Home& home, std::shared_ptr<const Project> project)
      : home_(home), listings_(home, std::move(project)) {
    for (const Cube& cube : listings_.project().cubes()) {
      cubes_.try_emplace(&cube);
    }
  }

  Home& home() const { return home_; }
  const Project& project() const { return listings_.project(); }
  const Listings& listings() const { return listings_; }

  /// Throws Outdated if the cube has been redefined since the project was loaded.
  const ServedCube& served(const Cube& cube, Control& control) const {
    return cubes_.at(&cube).get([&] {
      auto served = std::make_unique<ServedCube>(home_, listings_, cube, control);
      open_segments_ += served->segments().size();
      return served;
    });
  }

  std::size_t open_segments() const { return open_segments_.load(std::memory_order_relaxed); }

 private:
  Home& home_;
  Listings listings_;
  std::map<const Cube*, Lazy<ServedCube>> cubes_;
  mutable std::atomic<std::size_t> open_segments_ = 0;
};

}  // namespace cubit::engine
