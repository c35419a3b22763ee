#pragma once

#include <functional>

#include "engine/jobs/job_run.hpp"
#include "engine/jobs/segment_maker.hpp"
#include "engine/reports.hpp"
#include "engine/streams/replay.hpp"

namespace cubit::engine {

/// Makes the segments of a streaming cube, and publishes each in one transaction with its offsets and its
/// dead letters. That throws Outdated unless what the segment follows or replaces is still there, which is
/// why no message counts twice, however many processes build. The arguments must outlive it.
class StreamWriter {
 public:
  StreamWriter(Home& home, const Listings& listings, const Cube& cube, JobRun& run, JobReport& report);

  /// Lets the next segments have this many more bad messages than their share.
  void allow_bad_messages(double count) { spare_bad_messages_ = count; }

  /// These add a segment after `before`, which is the cube's origin if it has none yet, and return its
  /// record. `checked` is when the topic had no more.
  StreamRecord append(const StreamRecord& before, const source::Spans& spans, Time checked);

  /// It has no rows, and only moves the cube on: over lost offsets, or to the start of a new generation.
  StreamRecord append_empty(const StreamRecord& before, StreamRecord record);

  /// Throws MessagesGone, changing nothing, if the topic lacks any of the segment's messages.
  void rebuild(const StreamSegment& old);

  /// Of just one, that fills in the cuboids it lacks.
  void merge(std::span<const StreamSegment> parts);

  LookupCheck& lookups();
  const std::string& ingredients();
  void warn(std::string warning);

  /// Makes queries go by the lookups in databases as this job saw them, if it has looked.
  void store_database_check(catalog::Writer& writer) const;

 private:
  struct Made {
    catalog::SegmentRecord segment;
    StreamRecord record;
  };

  /// `old` is the record whose messages are being read again, if any.
  Made make(TimeRange range, const source::Spans& spans, Time checked, const StreamRecord* old);
  source::Tally aggregate(source::ReadingRequest request, Time checked, catalog::SegmentRecord& segment);
  void check_bad_messages(const source::Tally& tally, std::uint64_t messages) const;
  double most_bad_messages(std::uint64_t messages) const;
  std::string write_dead_letters(const std::vector<source::DeadLetter>& letters);
  void confirm_predecessor(catalog::Writer& writer, const StreamRecord& before) const;
  void publish(const Made& made, std::span<const StreamSegment> replaced,
               const std::function<void(catalog::Writer&)>& also);

  /// Records the job, unless that has been done.
  void start();

  Home& home_;
  const Listings& listings_;
  const Cube& cube_;
  const source::Topic& topic_;
  JobRun& run_;
  JobReport& report_;
  Drafts drafts_;
  SegmentMaker maker_;
  std::optional<LookupCheck> lookups_;
  std::string ingredients_;
  double spare_bad_messages_ = 0;
};

}  // namespace cubit::engine
