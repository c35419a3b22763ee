#pragma once

#include <optional>

#include "engine/definitions/project.hpp"

/// What a cube's `retention` and `auto_merge` call for after a build.
namespace cubit::engine {

/// Returns how many segments it dropped.
std::size_t apply_retention(Home& home, const Cube& cube);

/// Leaves out what other jobs are to work on, and segments that the next build will change anyway.
std::optional<TimeRange> next_merge(const Home& home, catalog::Reader& reader, const Cube& cube);

/// Puts the next merge, if one is due, in the queue. When that has run, it does the same.
std::optional<catalog::Job> enqueue_next_merge(Home& home, const Cube& cube, const std::string& submitter,
                                               bool routine);

}  // namespace cubit::engine
