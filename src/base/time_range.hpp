#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace cubit {

/// Milliseconds since 1970, in UTC.
using Time = std::int64_t;

/// Milliseconds.
using Duration = std::int64_t;

inline constexpr Duration kMinute = 60'000;
inline constexpr Duration kHour = 60 * kMinute;
inline constexpr Duration kDay = 24 * kHour;

inline constexpr Time kOpenStart = std::numeric_limits<Time>::min();
inline constexpr Time kOpenEnd = std::numeric_limits<Time>::max();

/// The partition times from `start` up to, but not including, `end`; by default all of them.
/// A range whose start is open also holds the rows that have no partition time.
struct TimeRange {
  Time start = kOpenStart;
  Time end = kOpenEnd;

  constexpr bool empty() const { return start >= end; }
  constexpr bool contains(Time time) const { return start <= time && time < end; }
  constexpr bool covers(TimeRange other) const { return start <= other.start && other.end <= end; }
  constexpr bool overlaps(TimeRange other) const { return !intersection(other).empty(); }

  constexpr TimeRange intersection(TimeRange other) const {
    return {std::max(start, other.start), std::min(end, other.end)};
  }

  /// The smallest range that covers both.
  constexpr TimeRange hull(TimeRange other) const {
    return {std::min(start, other.start), std::max(end, other.end)};
  }

  friend constexpr auto operator<=>(TimeRange, TimeRange) = default;
};

/// "2024-01-31", "2024-01-31 08:30", "2024-01-31T08:30:15.250Z", "2024-01", "2024", "20240131" or
/// "20240131083015". Throws UserError(kInvalidArgument) for anything else.
Time parse_time(std::string_view text);

/// "2024-01-31", with the time of day unless it is midnight; "..." for an open start or end.
std::string format_time(Time time);

/// "[2024-01-01, 2024-02-01)".
std::string format_range(TimeRange range);

}  // namespace cubit
