#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/freshness/ledger.hpp"
#include "engine/freshness/records.hpp"

namespace cubit::engine {

/// One segment to write, and to publish in place of those that its range covers.
struct Target {
  enum class Action : std::uint8_t {
    kBuild,  ///< From `portions`, which are all the rows of the range.
    kAdd,    ///< From the one segment that it replaces, and `portions`.
    kMerge,  ///< From the segments that it replaces. Of just one, that fills in the cuboids it lacks.
  };

  Action action = Action::kBuild;
  TimeRange range;
  std::vector<const catalog::SegmentRecord*> replaced;
  std::vector<Portion> portions;
  std::string reason;

  /// Why the new segment must have at least the rows of the old; empty if it need not.
  std::string loss_if_smaller;

  /// The partitions that must each keep their rows too. Empty if the segment's total speaks for them.
  std::vector<TimeRange> rewritten;
};

/// What a job is to do.
struct Plan {
  std::vector<Target> targets;        ///< Oldest first.
  std::vector<std::string> refusals;  ///< For each segment that only `force` would rebuild, why.
  std::vector<std::string> warnings;

  // What planning found out, which spares later commands the work.
  catalog::Extents new_extents;
  std::vector<catalog::FileVersion> vanished;  ///< Files whose extents are of no more use.
  std::vector<std::string> complete;           ///< Segment files that hold everything.
  std::vector<std::string> agreeing;           ///< Segment files that agree with the lookups as they are.
  std::vector<std::string> compared_alone;     ///< Those of them that no witness vouched for.

  bool found_out_anything() const {
    return !new_extents.empty() || !vanished.empty() || !complete.empty() || !agreeing.empty();
  }
};

/// The merge of the segments inside `range`. It needs no source.
Plan plan_merge(Home& home, const Cube& cube, const CubeRecords& records, TimeRange range, bool force);

}  // namespace cubit::engine
