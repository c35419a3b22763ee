#pragma once

#include <functional>
#include <optional>

#include "engine/freshness/records.hpp"
#include "engine/planning/reports.hpp"

/// The expansion rate: a cube's stored bytes over the uncompressed bytes of the joined columns that it reads.
namespace cubit::engine {

/// The mean bytes of the texts that an expression gives, if known.
using TextLength = std::function<std::optional<double>(const BoundExpr&)>;

/// The uncompressed bytes of one row of those columns.
double source_row_bytes(const Cube& cube, const TextLength& length_of);

/// The same, with the lengths of texts taken from the dictionaries of what is built. 0 if nothing is.
double source_row_bytes(Home& home, const Cube& cube, const CubeRecords& records);

/// Above 1000%, says what takes the room and how to take less.
std::optional<Finding> expansion_warning(const CubeStatistics& statistics);

}  // namespace cubit::engine
