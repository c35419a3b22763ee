#pragma once

#include <string>

#include "engine/definitions/project.hpp"

/// Hashes of what definitions mean, whatever things are called and wherever the files lie.
namespace cubit::engine {

/// Which rows a segment of a given range and given files holds: how the fact table is read, filtered and
/// partitioned. When this changes, no segment is of any use.
std::string rows_meaning(const Cube& cube);

/// What a segment stores for those rows: joins, dimensions, measures and cuboids.
std::string contents_meaning(const Cube& cube);

/// What a build takes from the lookup tables, and how it reads them.
std::string lookups_meaning(const Cube& cube);

/// All three: see catalog::Definition::version.
std::string version_of(const Cube& cube);

std::string measure_meaning(const Measure& measure);

}  // namespace cubit::engine
