#pragma once

#include <span>
#include <vector>

#include "query/scan/accumulate.hpp"

/// Segments are usually scanned together, through the union of their dictionaries. Where a query reads far
/// fewer cells than those have values, it is quicker to scan each alone and unite only the values found.
namespace cubit::query {

struct ScannedGroups {
  std::vector<KeyDomain> domains;
  Groups groups;
};

bool is_quicker_separately(std::span<const SegmentPlan* const> plans, std::size_t set);

ScannedGroups unite(std::span<const ScannedGroups> parts);

}  // namespace cubit::query
