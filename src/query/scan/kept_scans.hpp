#pragma once

#include <string>

#include "query/result_store.hpp"
#include "query/scan/separate_scans.hpp"

/// What a scan found in one segment holds for as long as the segment lives. So a later query, over a range
/// that has moved or gained a day, reads only the segments that no earlier one read in the same way.
namespace cubit::query {

/// Whether the segment's groups will be so much fewer than its cells that keeping them pays.
bool is_worth_keeping(const SegmentPlan& plan, std::size_t set, std::span<const StateSpec> states);

/// Equal only for scans that give the same groups. It has filters as the codes that pass them, so how they
/// were written does not matter, nor do those that every row of the segment passes.
std::string scan_key(const ScanContext& context, const Grouping& grouping, const SegmentPlan& plan);

ResultStore::Bytes store_groups(const ScannedGroups& scanned);

/// The result may refer to `bytes`.
ScannedGroups load_groups(const ByteWriter& bytes, std::span<const StateSpec> states);

}  // namespace cubit::query
