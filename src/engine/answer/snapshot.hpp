#pragma once

#include <atomic>
#include <map>
#include <memory>

#include "engine/answer/served_cube.hpp"
#include "engine/freshness/derived_copies.hpp"

namespace cubit::engine {

/// All that queries know of one project between two polls. Each piece is loaded by the first query that needs
/// it; later ones do no I/O for it. Any thread may call any method.
class Snapshot {
 public:
  Snapshot(Home& home, std::shared_ptr<const Project> project)
      : home_(home), listings_(home, std::move(project)) {
    for (const Cube& cube : listings_.project().cubes()) {
      cubes_.try_emplace(&cube);
      derived_.try_emplace(&cube, cube.model->tables.size());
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

  const query::LookupCopy& derived_copy(const Cube& cube, const DerivedTable& table, Control& control) const {
    return *derived_.at(&cube)[table.node].get([&] {
      return std::make_unique<LookupCopyPtr>(open_derived_copy(home_, listings_, cube, table, control));
    });
  }

  std::size_t open_segments() const { return open_segments_.load(std::memory_order_relaxed); }

 private:
  Home& home_;
  Listings listings_;
  std::map<const Cube*, Lazy<ServedCube>> cubes_;
  std::map<const Cube*, std::vector<Lazy<LookupCopyPtr>>> derived_;  ///< By node.
  mutable std::atomic<std::size_t> open_segments_ = 0;
};

}  // namespace cubit::engine
