#include <algorithm>

#include "build/builder.hpp"
#include "engine/definitions/meaning.hpp"
#include "engine/home/wording.hpp"
#include "engine/jobs/plan.hpp"

namespace cubit::engine {
namespace {

/// A merged segment has only what all its parts have, and is frozen only when the newest of them would be.
void refuse_losses(Home& home, const Cube& cube, const Target& merge, TimeSet gaps) {
  const std::string contents = contents_meaning(cube);
  for (const catalog::SegmentRecord* part : merge.replaced) {
    if (part->contents != contents &&
        build::coverage(cube.bound(), *home.open_segment(part->file)) == build::Coverage::kLacksData) {
      throw UserError(ErrorCode::kNeedsForce,
                      "Segment {} lacks part of what cube {} now defines, so the merged segment would too. "
                      "Run 'cubit build {}' first, or merge with --force.",
                      format_range(part->range), cube.name(), cube.name());
    }
  }
  const Time frozen = frozen_until(home, cube);
  if (merge.replaced.front()->range.end <= frozen && merge.range.end > frozen) {
    throw UserError(ErrorCode::kNeedsForce,
                    "Merging {} would make frozen segments follow their source again. End the range by {}, "
                    "or merge with --force.",
                    format_range(merge.range), format_time(frozen));
  }
  for (const catalog::SegmentRecord* part : merge.replaced) {
    if (part->rows == 0 && merge.range.end <= frozen) {
      gaps.add(part->range);
    }
  }
  if (cube.definition.freeze_after && !gaps.empty()) {
    throw UserError(ErrorCode::kNeedsForce,
                    "Once the merged segment froze, it would hide any rows of {}, which is empty or not "
                    "built. Build that "
                    "first, or merge with --force.",
                    format_times(gaps));
  }
}

}  // namespace

Plan plan_merge(Home& home, const Cube& cube, const CubeRecords& records, TimeRange range, bool force) {
  Target merge{.action = Target::Action::kMerge};
  TimeSet built;
  for (const catalog::SegmentRecord& segment : records.segments) {
    if (range.covers({segment.first_time, segment.range.end})) {
      merge.replaced.push_back(&segment);
      built.add(segment.range);
    }
  }
  if (merge.replaced.size() < 2) {
    return {.warnings = {fmt::format("There is nothing to merge: {} has {} of cube {} wholly inside it.",
                                     format_range(range), counted(merge.replaced.size(), "segment"),
                                     cube.name())}};
  }
  merge.range = built.hull();
  merge.reason = "merging " + counted(merge.replaced.size(), "segment");
  const TimeSet gaps = TimeSet(merge.range).without(built);
  if (!force) {
    refuse_losses(home, cube, merge, gaps);
  }
  Plan plan{.targets = {std::move(merge)}};
  if (!gaps.empty()) {
    plan.warnings.push_back(
        fmt::format("The merged segment spans {}, which is not built. The next build adds any rows there.",
                    format_times(gaps)));
  }
  return plan;
}

}  // namespace cubit::engine
