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

  using Files = std::span<WritableFile* const>;

  /// Writes a segment of each target's portions.
  using Aggregate = std::function<std::vector<build::Summary>(Files, const build::Resources&)>;

  /// For the other actions. `checked` is when the source was listed.
  std::vector<catalog::SegmentRecord> build(Wave wave, const Aggregate& aggregate, const LookupCheck& lookups,
                                            Time checked);

  /// The fact rows read from the source so far.
  std::uint64_t source_rows() const { return source_rows_; }

 private:
  build::Resources resources();
  std::vector<build::Summary> count_rows(const Aggregate& aggregate, Files files);
  void write(std::span<catalog::SegmentRecord> records,
             const std::function<std::vector<build::Summary>(Files)>& fill);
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
