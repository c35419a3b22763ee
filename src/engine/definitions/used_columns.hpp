#pragma once

#include <vector>

#include "engine/definitions/project.hpp"

namespace cubit::engine {

/// The columns of `table` that building the cube reads, in the table's order.
std::vector<ColumnDefinition> used_columns(const Cube& cube, const Table& table);

}  // namespace cubit::engine
