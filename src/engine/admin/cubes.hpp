#pragma once

#include <string>
#include <vector>

#include "engine/definitions/project.hpp"
#include "engine/reports.hpp"

/// Lists and administers cubes. The contracts are those of the Engine's methods.
namespace cubit::engine {

std::vector<CubeInfo> list_cubes(Home& home, const Project& project);
SegmentListing list_segments(Home& home, std::shared_ptr<const Project> project, const Cube& cube);
void set_enabled(Home& home, const Cube& cube, bool enabled);
void delete_segment(Home& home, const Cube& cube, const std::string& name);

/// Deletes the segments that lie wholly inside `range`, and returns their names.
std::vector<std::string> delete_segments(Home& home, const Cube& cube, TimeRange range);

void purge_cube(Home& home, const Cube& cube);
void drop_cube(Home& home, const Cube& cube);

}  // namespace cubit::engine
