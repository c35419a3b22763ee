#include "engine/answer/frozen_rows.hpp"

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

}  // namespace

void refuse_to_miss_frozen_rows(const Snapshot& snapshot, const ServedCube& served, const TimeSet& times,
                                const std::string& filter, Control& control) {
  TimeSet lost;
  std::vector<SegmentPtr> segments;
  for (const ServedCube::Usable* usable : served.irreplaceable(control)) {
    if (times.overlaps(usable->record->range)) {
      lost.add(usable->record->range);
      segments.push_back(usable->segment);
    }
  }
  const Cube& cube = served.cube();
  if (!lost.empty() && !none_passes(snapshot.project(), cube, segments, filter, control)) {
    throw UserError(
        ErrorCode::kNoCube,
        "This query needs the raw rows of {}, but those of {} are now only in frozen segments of cube {}, "
        "which cannot answer it; 'cubit explain' says why. Aggregate a later range, or pass --no-cube to "
        "read just the rows that the source still has.",
        cube.fact().name(), format_times(lost), cube.name());
  }
}

}  // namespace cubit::engine
