#pragma once

#include <optional>
#include <span>
#include <vector>

#include "catalog/records.hpp"
#include "model/definition.hpp"

/// The calendar of segments: where to cut new ones, which to merge, which to drop. No I/O.
namespace cubit::engine {

/// The ranges of the new segments that a build of `scope` makes, given the ranges that are `built` and the
/// times that may have unbuilt rows.
///
/// If the scope has an end, each of its gaps is one segment. Otherwise the rows are covered by whole days,
/// cut along the cube's auto_merge tiers or else by month; the first segment reaches back to the scope's
/// start, and stretches of over a month without rows are left out.
std::vector<TimeRange> cut_segments(TimeRange scope, const TimeSet& built, const TimeSet& unbuilt_rows,
                                    const CubeDefinition& cube);

/// The end of the newest segment, from which retention and the volatile range count back. Stray dates in the
/// future do not move it past `now`.
Time newest_end(std::span<const catalog::SegmentRecord> segments, Time now);

/// The range of the next run of touching segments to merge automatically, by Kylin's rule: for each tier from
/// the longest, the oldest run that fills it. No run mixes frozen and other segments, or overlaps `excluded`.
std::optional<TimeRange> next_auto_merge(std::span<const catalog::SegmentRecord> segments,
                                         const CubeDefinition& cube, Time now, const TimeSet& excluded);

}  // namespace cubit::engine
