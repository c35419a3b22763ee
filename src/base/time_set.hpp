#pragma once

#include <compare>
#include <span>
#include <vector>

#include "base/time_range.hpp"

namespace cubit {

/// Stands for the rows that have no partition time: only a range whose start is open overlaps it.
inline constexpr TimeRange kTimeless{kOpenStart, kOpenStart + 1};

/// Any set of partition times, as the fewest ranges, in order.
class TimeSet {
 public:
  TimeSet() = default;
  TimeSet(TimeRange range) { add(range); }  // NOLINT(google-explicit-constructor): a range is such a set.

  std::span<const TimeRange> ranges() const { return ranges_; }
  bool empty() const { return ranges_.empty(); }

  /// The smallest range that covers the set, which must not be empty.
  TimeRange hull() const { return {ranges_.front().start, ranges_.back().end}; }

  void add(TimeRange range);
  void add(const TimeSet& other);

  bool overlaps(TimeRange range) const;
  bool covers(const TimeSet& other) const;
  TimeSet intersection(const TimeSet& other) const;
  TimeSet without(const TimeSet& other) const;

  /// The set with every gap of at most `longest` filled in.
  TimeSet bridging(Duration longest) const;

  friend auto operator<=>(const TimeSet&, const TimeSet&) = default;

 private:
  std::vector<TimeRange>::const_iterator first_ending_after(Time time) const;

  std::vector<TimeRange> ranges_;
};

/// `time + duration`, stopping at the open start or end. `duration` may be negative.
Time shifted(Time time, Duration duration);

}  // namespace cubit
