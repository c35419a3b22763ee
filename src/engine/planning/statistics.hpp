#pragma once

#include <memory>
#include <string>

#include "advisor/estimate/survey.hpp"
#include "base/control.hpp"
#include "engine/freshness/listings.hpp"
#include "engine/freshness/records.hpp"
#include "engine/planning/reports.hpp"

namespace cubit::engine {

/// Of the segments of `records`. It reads their indexes, and no source.
CubeStatistics measure_cube(Home& home, const Project& project, const Cube& cube, const CubeRecords& records,
                            Control& control);

/// The rows that a first build would read, and their segments.
advisor::SourceTables source_tables(Home& home, const Listings& listings, const Cube& cube, Control& control);

/// Of what a first build would make, from a sample of the source and, if `thorough`, sketches of all of it.
CubeStatistics estimate_cube(Home& home, const std::shared_ptr<const Project>& project, const Cube& cube,
                             bool thorough, Control& control);

}  // namespace cubit::engine
