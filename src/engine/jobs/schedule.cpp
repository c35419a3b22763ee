#include "engine/jobs/schedule.hpp"

#include <algorithm>
#include <chrono>
#include <ranges>

#include "engine/freshness/survey.hpp"

namespace cubit::engine {
namespace {

Time start_of_day(Time time) { return shifted(time, -(((time % kDay) + kDay) % kDay)); }

Time start_of_next_month(Time time) {
  namespace chrono = std::chrono;
  const chrono::year_month_day day{chrono::sys_days(chrono::days(start_of_day(time) / kDay))};
  const chrono::sys_days next = (day.year() / day.month() + chrono::months(1)) / 1;
  // The calendar type ends at the year 32,767.
  return std::clamp(Time{next.time_since_epoch().count()} * kDay, shifted(time, 1), shifted(time, kMonth));
}

/// Where a segment that starts at `start` ends, if nothing stops it sooner. Tiers end by `settled`.
Time cut_after(Time start, Time settled, std::span<const Duration> tiers) {
  if (tiers.empty()) {
    return start_of_next_month(start);
  }
  for (const Duration tier : std::views::reverse(tiers)) {
    if (shifted(start, tier) <= settled) {
      return start + tier;
    }
  }
  return start < settled ? settled : kOpenEnd;
}

std::vector<TimeRange> cut_days(TimeRange scope, const TimeSet& built, const TimeSet& rows,
                                const CubeDefinition& cube) {
  TimeSet days = built;
  for (const TimeRange range : rows.ranges()) {
    days.add({start_of_day(range.start), shifted(start_of_day(range.end - 1), kDay)});
  }
  const TimeSet runs = days.bridging(kMonth).intersection(scope).without(built);
  std::vector<TimeRange> pieces;
  for (const TimeRange run : runs.ranges()) {
    const Time settled = std::min(run.end, shifted(days.hull().end, -cube.volatile_range));
    for (Time start = run.start; start < run.end && rows.overlaps(run); start = pieces.back().end) {
      pieces.push_back({start, std::min(run.end, cut_after(start, settled, cube.auto_merge))});
    }
  }
  return pieces;
}

/// An open start does not count.
TimeRange span_of(const catalog::SegmentRecord& segment) { return {segment.first_time, segment.range.end}; }

}  // namespace

std::vector<TimeRange> cut_segments(TimeRange scope, const TimeSet& built, const TimeSet& unbuilt_rows,
                                    const CubeDefinition& cube) {
  const TimeSet gaps = TimeSet(scope).without(built);
  const TimeSet rows = unbuilt_rows.intersection(gaps);
  std::vector<TimeRange> pieces;
  if (scope.end != kOpenEnd) {
    std::ranges::copy_if(gaps.ranges(), std::back_inserter(pieces), [&](TimeRange gap) {
      return gap.start != kOpenStart || gap == scope || rows.overlaps(gap);
    });
    return pieces;
  }
  pieces = cut_days(scope, built, rows.without(kTimeless), cube);
  if (!pieces.empty() && gaps.covers(TimeRange{scope.start, pieces.front().end})) {
    pieces.front().start = scope.start;
  } else if (rows.overlaps(kTimeless)) {
    pieces.insert(pieces.begin(), {kOpenStart, built.empty() ? 0 : built.hull().start});
  }
  return pieces;
}

Time newest_end(std::span<const catalog::SegmentRecord> segments, Time now) {
  Time newest = kOpenStart;
  for (const catalog::SegmentRecord& segment : segments) {
    if (segment.first_time <= now) {
      newest = std::min(segment.range.end, shifted(start_of_day(now), kDay));
    }
  }
  return newest;
}

std::optional<TimeRange> next_auto_merge(std::span<const catalog::SegmentRecord> segments,
                                         const CubeDefinition& cube, Time now, const TimeSet& excluded) {
  const Time settled =
      cube.volatile_range == 0 ? kOpenEnd : shifted(newest_end(segments, now), -cube.volatile_range);
  const Time frozen = cube.freeze_after ? shifted(now, -*cube.freeze_after) : kOpenStart;
  for (const Duration tier : std::views::reverse(cube.auto_merge)) {
    for (std::size_t first = 0; first < segments.size(); ++first) {
      const catalog::SegmentRecord& oldest = segments[first];
      const Time full = shifted(oldest.first_time, tier);
      TimeRange run{oldest.range.start, oldest.range.start};
      std::size_t count = 0;
      for (const catalog::SegmentRecord& next : segments.subspan(first)) {
        const TimeRange span = span_of(next);
        if (run.end >= full || next.range.start != run.end || shifted(span.start, tier) < span.end ||
            span.end > settled || excluded.overlaps(next.range) ||
            (span.end <= frozen) != (oldest.range.end <= frozen)) {
          break;
        }
        run.end = span.end;
        ++count;
      }
      if (count >= 2 && run.end >= full) {
        return run;
      }
    }
  }
  return std::nullopt;
}

}  // namespace cubit::engine
