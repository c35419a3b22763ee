#pragma once

#include <map>
#include <memory>
#include <string>

#include "build/lookups.hpp"
#include "engine/freshness/listings.hpp"

namespace cubit::engine {

/// Tells which of a cube's segments its lookup tables have left behind. While their files are the ones that a
/// segment is known to agree with, that takes no I/O. For one thread at a time; the arguments must outlive
/// it.
class LookupCheck {
 public:
  /// Throws if a lookup's source cannot be reached.
  LookupCheck(Home& home, const Listings& listings, const Cube& cube, Control& control);

  /// Stands for the lookups as they are now: see catalog::SegmentRecord::lookups.
  const std::string& state() const { return state_; }

  /// How the lookups differ from what `segment` saw; empty if they do not.
  std::string change_since(const catalog::SegmentRecord& segment);

  /// The same, but lookups that cannot be used, as they are unreadable or have a key twice, count as changed.
  std::string change_or_failure_since(const catalog::SegmentRecord& segment);

  /// Whether the segment's witness (engine/freshness/witness.hpp) shows that they do not differ.
  bool is_vouched_for(const catalog::SegmentRecord& segment);

  /// The lookups, read on first use. Throws UserError(kSourceChanged) if they changed meanwhile.
  const build::Lookups& lookups();

 private:
  std::string compare_with(const std::string& file);

  Home& home_;
  const Listings& listings_;
  const Cube& cube_;
  Control& control_;
  std::string meaning_;
  std::string state_;
  std::string failure_;
  std::map<std::string, bool> witnesses_;  ///< Whether each agrees with the lookups as they are.
  std::unique_ptr<build::Lookups> lookups_;
};

/// Text that changes when any of a table's files does.
std::string file_versions(const source::Listing& listing);

/// Stands for the files of a model's lookup tables.
std::string lookup_files_digest(const Listings& listings, const BoundModel& model);

}  // namespace cubit::engine
