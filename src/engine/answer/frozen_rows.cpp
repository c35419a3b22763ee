#include "engine/answer/frozen_rows.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "engine/answer/pinned.hpp"
#include "engine/home/wording.hpp"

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

/// The ranges of the irreplaceable segments that are `missed`; none if no row of those passes the filter.
template <class Missed>
TimeSet lost_times(const Snapshot& snapshot, const ServedCube& served, const std::string& filter,
                   Control& control, const Missed& missed) {
  TimeSet lost;
  std::vector<SegmentPtr> segments;
  for (const catalog::SegmentRecord* record : served.irreplaceable(control)) {
    if (missed(*record)) {
      lost.add(record->range);
      segments.push_back(snapshot.home().open_segment(record->file));
    }
  }
  return lost.empty() || none_passes(snapshot.project(), served.cube(), segments, filter, control) ? TimeSet()
                                                                                                   : lost;
}

}  // namespace

TimeSet frozen_times_missed(const Snapshot& snapshot, const ServedCube& keeper, const ServedCube& other,
                            const std::string& filter, Control& control) {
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
  return lost_times(snapshot, keeper, filter, control, [&](const catalog::SegmentRecord& segment) {
    return !std::ranges::all_of(
        segment.inputs, [&](const catalog::Input& input) { return at_hand[input.file].covers(input.range); });
  });
}

void refuse_to_miss_frozen_rows(const Snapshot& snapshot, const ServedCube& served, const TimeSet& times,
                                const std::string& filter, Control& control) {
  const TimeSet lost =
      lost_times(snapshot, served, filter, control,
                 [&](const catalog::SegmentRecord& segment) { return times.overlaps(segment.range); });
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
