#include "engine/answer/frozen_rows.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "engine/answer/pinned.hpp"
#include "engine/home/wording.hpp"
#include "source/databases/table_source.hpp"

namespace cubit::engine {
namespace {

bool none_passes(const Project& project, const Cube& cube, std::span<const SegmentPtr> segments,
                 const std::string& filter, Control& control) {
  if (filter.empty()) {
    return false;
  }
  const auto count = answer_from(
      project, cube, segments,
      fmt::format("SELECT count(*) FROM {} WHERE {}", quote_name(cube.fact().name()), filter), control);
  return count && count->values.front().values<std::int64_t>().front() == 0;
}

using SegmentRecords = std::vector<const catalog::SegmentRecord*>;

/// The frozen segments in `times`, from the first to the last that has rows which pass the filter.
SegmentRecords frozen_segments(const Snapshot& snapshot, const ServedCube& served, const TimeSet& times,
                               const std::string& filter, Control& control) {
  const Time until = frozen_until(snapshot.home(), served.cube());
  SegmentRecords frozen;
  std::vector<SegmentPtr> opened;
  for (const catalog::SegmentRecord& record : served.records().segments) {
    if (is_frozen(record, until) && times.overlaps(record.range)) {
      frozen.push_back(&record);
      opened.push_back(snapshot.home().open_segment(record.file));
    }
  }
  const auto is_spared = [&](const SegmentPtr* begin, const SegmentPtr* end) {
    return none_passes(snapshot.project(), served.cube(), {begin, end}, filter, control);
  };
  const auto first = std::ranges::partition_point(
      opened, [&](const SegmentPtr& one) { return is_spared(opened.data(), &one + 1); });
  const auto last = std::partition_point(first, opened.end(), [&](const SegmentPtr& one) {
    return !is_spared(&one, opened.data() + opened.size());
  });
  return {frozen.begin() + (first - opened.begin()), frozen.begin() + (last - opened.begin())};
}

/// Those of them whose days have lost rows. The cube's last check cannot tell, so the database is asked.
SegmentRecords purged_segments(const Snapshot& snapshot, const ServedCube& served, const TimeSet& times,
                               const std::string& filter, Control& control) {
  SegmentRecords segments = frozen_segments(snapshot, served, times, filter, control);
  std::vector<source::Part> days;
  for (const catalog::SegmentRecord* segment : segments) {
    for (const catalog::Input& input : segment->inputs) {
      days.push_back({input.file.path, input.file.signature});
    }
  }
  if (days.empty()) {
    return {};
  }
  const Table& fact = served.cube().fact();
  const std::set<std::string> shrunken = source::databases::shrunken_days(
      snapshot.project().database(), {*fact.origin, fact.definition, fact.schema},
      served.cube().model->partitioning.value(), days, control);
  std::erase_if(segments, [&](const catalog::SegmentRecord* segment) {
    return std::ranges::none_of(
        segment->inputs, [&](const catalog::Input& input) { return shrunken.contains(input.file.path); });
  });
  return segments;
}

/// The ranges of those `irreplaceable` segments that are `missed`; none if no row of those passes the filter.
template <class Missed>
TimeSet lost_times(const Snapshot& snapshot, const ServedCube& served, const SegmentRecords& irreplaceable,
                   const std::string& filter, Control& control, const Missed& missed) {
  TimeSet lost;
  std::vector<SegmentPtr> segments;
  for (const catalog::SegmentRecord* record : irreplaceable) {
    if (missed(*record)) {
      lost.add(record->range);
      segments.push_back(snapshot.home().open_segment(record->file));
    }
  }
  return lost.empty() || none_passes(snapshot.project(), served.cube(), segments, filter, control) ? TimeSet()
                                                                                                   : lost;
}

TimeSet lost_in(const Snapshot& snapshot, const ServedCube& served, const TimeSet& times,
                const std::string& filter, Control& control) {
  const SegmentRecords irreplaceable = served.cube().fact().is_live()
                                           ? purged_segments(snapshot, served, times, filter, control)
                                           : served.irreplaceable(control);
  return lost_times(snapshot, served, irreplaceable, filter, control,
                    [&](const catalog::SegmentRecord& segment) { return times.overlaps(segment.range); });
}

}  // namespace

TimeSet frozen_times_missed(const Snapshot& snapshot, const ServedCube& keeper, const ServedCube& other,
                            const std::string& filter, Control& control) {
  if (keeper.cube().fact().is_live()) {
    // What `other` has not built, it reads as it is now.
    if (TimeSet lost = lost_in(snapshot, keeper, times_of(other.remainder().portions), filter, control);
        !lost.empty()) {
      return lost;
    }
  }
  if (keeper.listings().check(keeper.cube().fact()).failure || keeper.irreplaceable(control).empty()) {
    return {};
  }
  std::map<catalog::FileVersion, TimeSet> at_hand;
  for (const ServedCube::Usable& usable : other.segments()) {
    for (const catalog::Input& input : usable.record->inputs) {
      at_hand[input.file].add(input.range);
    }
  }
  for (const source::Part& part : keeper.listings().listing(keeper.cube().fact()).parts) {
    at_hand[{part.name, part.signature}] = TimeRange{};
  }
  return lost_times(snapshot, keeper, keeper.irreplaceable(control), filter, control,
                    [&](const catalog::SegmentRecord& segment) {
                      return !std::ranges::all_of(segment.inputs, [&](const catalog::Input& input) {
                        return at_hand[input.file].covers(input.range);
                      });
                    });
}

void refuse_to_miss_frozen_rows(const Snapshot& snapshot, const ServedCube& served, const TimeSet& times,
                                const std::string& filter, Control& control) {
  const TimeSet lost = lost_in(snapshot, served, times, filter, control);
  const Cube& cube = served.cube();
  if (!lost.empty()) {
    throw UserError(
        ErrorCode::kNoCube,
        "This query needs the raw rows of {}, but those of {} are now only in frozen segments of cube {}, "
        "which cannot answer it; 'cubit explain' says why. Aggregate a later range, or pass --no-cube to "
        "read just the rows that the source still has.",
        cube.fact().name(), format_times(lost), cube.name());
  }
}

}  // namespace cubit::engine
