#pragma once

#include <string>

#include "engine/home/home.hpp"

namespace cubit::engine {

/// What the home's file metastore.url says, or else the path of its metastore.db.
std::string metastore_location(const Home& home);

/// Makes the file `pointer` hold `location`, in one durable step; or removes it, if that is empty.
void point_at(const std::string& pointer, const std::string& location);

/// Throws kConflict if a job or a scheduler runs.
void refuse_if_at_work(Home& home, catalog::Writer& writer);

/// Copies the metastore to `target`, a postgresql:// URL or "sqlite", makes the home use that, and empties
/// the old one. Makes the home if there is none. Throws kConflict while a job or a scheduler runs, and
/// kNeedsForce rather than replace a metastore that has projects. `home` is of no more use afterwards.
void move_metastore(Home& home, const std::string& target, bool force);

}  // namespace cubit::engine
