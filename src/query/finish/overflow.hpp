#pragma once

#include "query/scan/leaf_values.hpp"

namespace cubit::query {

/// Whether the bounds of its variables show that no step of the expression leaves its type in any fact row.
/// `operands` has the values of Linear::operands in the cells that are summed.
bool cannot_overflow(const Linear& linear, std::span<const Column> operands, const ScanContext& context);

}  // namespace cubit::query
