#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "catalog/streams.hpp"
#include "source/kafka/offsets.hpp"

/// The offsets that a cube has built. No I/O.
///
/// The segments of a streaming cube lie along an axis that counts offsets, not time: each starts where the
/// one before it ended, and is as long as its spans together. So a position is the sum of the partitions'
/// offsets, as in Kylin, until the cube is moved to other offsets. Queries skip segments by the values that
/// they hold.
namespace cubit::engine {

inline constexpr std::string_view kDeadLetterExtension = ".dead.jsonl";

/// What one segment holds of its topic; or, with empty spans, where a cube starts.
struct StreamRecord {
  source::Spans spans;        ///< Of every partition known by then.
  std::int64_t position = 0;  ///< Where it ends on the axis.

  /// Rises when the cube is moved to other offsets. Those of earlier generations may mean other messages now.
  int generation = 0;

  std::uint64_t messages = 0;  ///< Bad ones included.
  std::uint64_t bad_messages = 0;
  std::int64_t lost_offsets = 0;  ///< Retention removed them before they were read.
  Time oldest = kOpenEnd;         ///< Of Kafka's timestamps.
  Time newest = kOpenStart;

  /// Stands for the plug-in, the schema and the tables that made rows of all its messages; or empty.
  std::string ingredients;
  std::string gone;              ///< Why its messages cannot be read again, once a build has found that out.
  bool has_old_lookups = false;  ///< A lookup changed under it when that was so.
  std::string dead_letter_file;
};

catalog::StreamRow to_row(const StreamRecord& record);

struct StreamSegment {
  const catalog::SegmentRecord* segment;
  StreamRecord record;
};

/// Offsets between two segments that neither holds, as one was deleted.
struct Hole {
  const StreamRecord* before;
  const StreamSegment* after;
};

struct Stream {
  /// `segment_records` must outlive it.
  Stream(std::span<const catalog::SegmentRecord> segment_records, const catalog::StreamRows& rows);

  /// What the next build goes on from; null if the cube has yet to start.
  const StreamRecord* cursor() const;
  std::vector<Hole> holes() const;

  std::optional<StreamRecord> origin;
  std::vector<StreamSegment> segments;
};

source::Offsets starts_of(const source::Spans& spans);
source::Offsets ends_of(const source::Spans& spans);
std::int64_t sum_of(const source::Offsets& offsets);

/// The record of a cube that starts at `offsets`.
StreamRecord origin_at(const source::Offsets& offsets);

/// From where `before` ends up to `ends`, never backwards. A partition that `before` lacks starts at 0.
source::Spans spans_after(const StreamRecord& before, const source::Offsets& ends);

/// About the first `length` offsets, from each partition by its share.
source::Spans first_part(source::Spans spans, std::int64_t length);

/// Whether `second` goes on just where `first` ends.
bool touches(const StreamSegment& first, const StreamSegment& second);

/// The record of segments that touch, but for its file of dead letters.
StreamRecord joined(std::span<const StreamSegment> parts);

/// The next segments to merge by size, or none: the longest run of at least eight in which none has over half
/// the bytes. So a row is rewritten only when its segment doubles, and a cube keeps about eight segments,
/// plus one for each doubling. A run has only segments with `contents`, whose messages span at most
/// `max_time`.
std::span<const StreamSegment> next_size_merge(std::span<const StreamSegment> segments,
                                               const std::string& contents, Duration max_time);

/// As in Kylin: "120_218".
std::string offsets_name(TimeRange range);

}  // namespace cubit::engine
