#pragma once

#include "engine/streams/stream_writer.hpp"

namespace cubit::engine {

/// Throws if a refresh or a merge would fail or do nothing, as far as the metastore tells.
void refuse_futile_upkeep(Home& home, const Cube& cube, catalog::JobKind kind, TimeRange range, bool force);

/// What jobs do to the segments that a streaming cube has. None of it drops a row because the topic no longer
/// has its message. Each method takes its own look at the metastore. The arguments must outlive it.
class StreamUpkeep {
 public:
  StreamUpkeep(Home& home, const Project& project, const Cube& cube, StreamWriter& writer, JobReport& report)
      : home_(home), cube_(cube), topic_(topic_of(project, cube.fact())), writer_(writer), report_(report) {}

  /// Reads the segments that touch `range` again, with the transform's tables as they are now.
  void refresh(TimeRange range);

  void merge(TimeRange range, bool force);
  void merge_by_size();

  /// Gives the segments the cube's cuboids and no others, without the topic.
  void reshape();

  /// Drops the first segments, while their newest messages are older than the cube's retention.
  void apply_retention();

  /// Brings up to date the segments that a changed definition or lookup has left behind, where that can be
  /// done.
  void repair();

 private:
  void rebuild_or_keep(const Stream& stream, StreamSegment segment, bool has_old_lookups);

  Home& home_;
  const Cube& cube_;
  const source::Topic& topic_;
  StreamWriter& writer_;
  JobReport& report_;
};

}  // namespace cubit::engine
