#pragma once

#include <set>
#include <string>

#include "engine/freshness/listings.hpp"

/// A lookup is read whole, so while a writer is at work on any of its folders it is of no use. A folder that
/// had no _SUCCESS marker at the last build either does not count.
namespace cubit::engine {

/// Those of a lookup table that have lost their marker, or are new and have none yet.
std::set<std::string> folders_being_written(Home& home, const Listings& listings, const Table& lookup);

/// The same for all lookups of a cube.
std::set<std::string> folders_being_written(Home& home, const Listings& listings, const Cube& cube);

/// For a job that is about to read them. Throws UserError(kNeedsForce) if there are such folders, unless
/// `force`; otherwise records which have no marker.
void require_finished_lookups(Home& home, const Listings& listings, const Cube& cube, bool force);

}  // namespace cubit::engine
