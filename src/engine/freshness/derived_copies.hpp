#pragma once

#include "engine/freshness/listings.hpp"

/// Derived columns are read from copies of their lookups. Each build stores a copy of each such lookup as it
/// is then; while a lookup's files differ from that, queries make one in memory.
namespace cubit::engine {

/// The copy that a query should use.
LookupCopyPtr open_derived_copy(Home& home, const Listings& listings, const Cube& cube,
                                const DerivedTable& table, Control& control);

/// Brings the cube's stored copies up to date. Writes nothing if they are.
void store_derived_copies(Home& home, const Listings& listings, const Cube& cube, Control& control);

}  // namespace cubit::engine
