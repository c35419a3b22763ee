#pragma once

#include <atomic>
#include <map>
#include <memory>

#include "catalog/changes.hpp"
#include "engine/answer/served_cube.hpp"
#include "engine/freshness/derived_copies.hpp"
#include "engine/serving/options.hpp"

namespace cubit::engine {

/// All that queries know of one project between two polls. Each piece is loaded by the first query that needs
/// it; later ones do no I/O for it. Any thread may call any method.
class Snapshot {
 public:
  /// What it reads from the metastore at once, before anything else.
  struct Basis {
    std::shared_ptr<const Project> project;
    catalog::Changes changes;
    MissPolicy policy;
  };

  /// It takes over from `earlier`, if there is one, each cube that has not changed.
  Snapshot(Home& home, Basis basis, const Snapshot* earlier = nullptr);

  Home& home() const { return home_; }
  const Project& project() const { return listings_->project(); }
  const Listings& listings() const { return *listings_; }
  const Basis& basis() const { return basis_; }

  /// Throws Outdated if the cube has been redefined since the project was loaded.
  const ServedCube& served(const Cube& cube, Control& control) const;

  /// The moment as of which the cube answers.
  Time as_of(const Cube& cube, Control& control) const;

  const query::LookupCopy& derived_copy(const Cube& cube, const DerivedTable& table, Control& control) const;

  /// Each is equal, also between processes, only while answers from it are: the project's definitions and
  /// policy, a table's files, and a cube's segments with the rows that those lack.
  const std::string& signature() const;
  const std::string& signature(const Table& table) const;
  const std::string& signature(const Cube& cube, Control& control) const;

  /// The part of that which stands for the cube's derived columns.
  std::string copies_signature(const Cube& cube, Control& control) const;

  /// Loads what queries have lately used, so that they need not wait for it.
  void warm_up(Control& control) const;

  std::size_t open_segments() const { return open_segments_.load(std::memory_order_relaxed); }

 private:
  /// A cube as it was loaded, perhaps for an earlier snapshot.
  struct Loaded;

  struct Slot {
    std::shared_ptr<const Loaded> inherited;
    MadeOnce<std::shared_ptr<const Loaded>> loaded;
    std::vector<MadeOnce<LookupCopyPtr>> derived;  ///< By node.
    MadeOnce<std::string> signature;

    /// Shared with later snapshots, as a query may come to this one after the next was made.
    std::shared_ptr<std::atomic<Time>> last_used = std::make_shared<std::atomic<Time>>(kOpenStart);
  };

  const Loaded& load(const Cube& cube, Control& control) const;
  bool can_inherit(const Cube& cube, const Loaded& earlier) const;
  std::string mark_of(const Cube& cube) const;

  Home& home_;
  Basis basis_;
  Time made_;
  std::shared_ptr<const Listings> listings_;
  std::map<const Cube*, Slot> cubes_;
  std::map<const Table*, MadeOnce<std::string>> table_signatures_;
  MadeOnce<std::string> signature_;
  mutable std::atomic<std::size_t> open_segments_ = 0;
};

}  // namespace cubit::engine
