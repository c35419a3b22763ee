#pragma once

#include <span>

#include "build/builder.hpp"
#include "engine/home/drafts.hpp"
#include "engine/jobs/planner.hpp"
#include "engine/jobs/shared_dictionaries.hpp"
#include "engine/jobs/staging.hpp"

namespace cubit::engine {

/// Writes the files of a job's targets, durably, and gives the records that would publish them.
/// The arguments must outlive it.
class SegmentMaker {
 public:
  SegmentMaker(Home& home, const Cube& cube, Drafts& drafts, Control& control);

  /// For Action::kMerge.
  catalog::SegmentRecord merge(const Target& target);

  /// Writes a segment of a target's portions.
  using Aggregate = std::function<build::Summary(WritableFile&, const build::Resources&)>;

  /// For the other actions. `checked` is when the source was listed.
  catalog::SegmentRecord build(const Target& target, const Aggregate& aggregate, const LookupCheck& lookups,
                               Time checked);

  /// The fact rows read from the source so far.
  std::uint64_t source_rows() const { return source_rows_; }

 private:
  build::Resources resources();
  build::Summary count_rows(const Aggregate& aggregate, WritableFile& file);
  void write(catalog::SegmentRecord& record, const std::function<build::Summary(WritableFile&)>& fill);
  void write_merged(catalog::SegmentRecord& record, std::span<const SegmentPtr> parts);

  Home& home_;
  const Cube& cube_;
  Drafts& drafts_;
  Control& control_;
  SharedDictionaries dictionaries_;
  std::string contents_;
  std::uint64_t source_rows_ = 0;
};

}  // namespace cubit::engine
