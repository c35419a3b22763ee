#pragma once

#include <span>
#include <vector>

#include "query/scan/accumulate.hpp"

namespace cubit::query {

/// Turns the groups of a scan into the rows of one grouping set, with the columns of sql::Aggregation.
/// `domains` is empty if no segment was read. Strings may be views into the segments.
std::vector<Column> finish(const ScanContext& context, const Grouping& grouping,
                           std::span<const KeyDomain> domains, Groups groups, Control& control);

}  // namespace cubit::query
