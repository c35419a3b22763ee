#include "base/time_set.hpp"

#include <algorithm>

namespace cubit {

std::vector<TimeRange>::const_iterator TimeSet::first_ending_after(Time time) const {
  return std::ranges::upper_bound(ranges_, time, {}, &TimeRange::end);
}

void TimeSet::add(TimeRange range) {
  if (range.empty()) {
    return;
  }
  const auto first = std::ranges::lower_bound(ranges_, range.start, {}, &TimeRange::end);
  auto last = first;
  for (; last != ranges_.end() && last->start <= range.end; ++last) {
    range = range.hull(*last);
  }
  ranges_.insert(ranges_.erase(first, last), range);
}

void TimeSet::add(const TimeSet& other) {
  for (const TimeRange range : other.ranges_) {
    add(range);
  }
}

bool TimeSet::overlaps(TimeRange range) const {
  const auto found = first_ending_after(range.start);
  return found != ranges_.end() && found->overlaps(range);
}

bool TimeSet::covers(const TimeSet& other) const {
  return std::ranges::all_of(other.ranges_, [&](TimeRange range) {
    const auto found = first_ending_after(range.start);
    return found != ranges_.end() && found->covers(range);
  });
}

TimeSet TimeSet::intersection(const TimeSet& other) const {
  TimeSet common;
  for (const TimeRange range : ranges_) {
    for (auto next = other.first_ending_after(range.start);
         next != other.ranges_.end() && next->overlaps(range); ++next) {
      common.ranges_.push_back(range.intersection(*next));
    }
  }
  return common;
}

TimeSet TimeSet::without(const TimeSet& other) const {
  TimeSet rest;
  for (TimeRange range : ranges_) {
    for (auto next = other.first_ending_after(range.start);
         next != other.ranges_.end() && next->overlaps(range); ++next) {
      rest.add({range.start, next->start});
      range.start = next->end;
    }
    rest.add(range);
  }
  return rest;
}

TimeSet TimeSet::bridging(Duration longest) const {
  TimeSet bridged;
  for (TimeRange range : ranges_) {
    if (!bridged.empty() && shifted(bridged.hull().end, longest) >= range.start) {
      range.start = bridged.hull().end;
    }
    bridged.add(range);
  }
  return bridged;
}

Time shifted(Time time, Duration duration) {
  Time sum = 0;
  if (__builtin_add_overflow(time, duration, &sum)) {
    return duration < 0 ? kOpenStart : kOpenEnd;
  }
  return sum;
}

}  // namespace cubit
