#pragma once

#include <string>

#include "catalog/job.hpp"

/// The ranges of a streaming cube's segments and jobs are of offsets, and must not be shown as times.
namespace cubit::engine {

class Core;
struct Cube;

/// "offsets [120, ...)".
std::string describe_offsets(TimeRange range);

/// By its offsets or its times.
std::string describe_range(const Cube& cube, TimeRange range);

/// Whether the job was given a range, and that is of offsets.
bool has_offsets(Core& core, const catalog::Job& job);

}  // namespace cubit::engine
