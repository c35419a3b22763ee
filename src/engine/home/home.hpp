#pragma once

#include <memory>
#include <string>

#include "catalog/catalog.hpp"
#include "engine/home/machine.hpp"
#include "engine/home/made_once.hpp"
#include "engine/home/memo.hpp"
#include "engine/requests.hpp"
#include "query/lookup_copy.hpp"
#include "sql/database.hpp"
#include "storage/segment.hpp"

namespace cubit {
class BucketFiles;
}

namespace cubit::engine {

using SegmentPtr = std::shared_ptr<const Segment>;
using LookupCopyPtr = std::shared_ptr<const query::LookupCopy>;

/// Another command has replaced what this one was reading. The cure is to start again on a new snapshot,
/// so this reaches a user only if that keeps happening.
class Outdated : public UserError {
 public:
  Outdated() : UserError(ErrorCode::kConflict, "Another command changed the cube meanwhile. Try again.") {}
};

/// The folder that holds everything:
///
///     metastore.db    definitions, segments and jobs
///     segments/       a file for each segment, and what running jobs are writing
///     storage.url     if there is one, where in S3 those files are instead
///     leases          empty; see catalog::Lease
///     spill-PID-*     what queries spill
///
/// Any thread may call any method.
class Home {
 public:
  explicit Home(EngineOptions options);

  const EngineOptions& options() const { return options_; }
  FileSystem& files() const { return *options_.files; }
  bool keeps_segments_in_s3() const { return bucket_ != nullptr; }
  std::uint64_t memory_bytes() const { return options_.memory_bytes; }
  Time now() const;

  /// Files that were retired by this time may be removed.
  Time grace_cutoff() const { return now() - std::chrono::milliseconds(options_.grace).count(); }

  std::string metastore_path() const { return options_.home + "/metastore.db"; }
  std::string segments_folder() const { return options_.home + "/segments"; }
  std::string segment_path(const std::string& file) const { return segments_folder() + '/' + file; }

  /// A path that nothing has used, for a query's spill files or their folder.
  std::string new_spill_path() const;
  sql::DatabaseOptions database_options() const;

  bool exists() const;
  void create();

  /// Throws UserError(kNotFound) unless the home exists.
  catalog::Catalog& catalog();

  /// These open a file that the metastore listed, and throw Outdated if it has been cleaned up since.
  /// Segments stay open for later calls.
  SegmentPtr open_segment(const std::string& file);
  std::shared_ptr<const MappedFile> map_segment(const std::string& file);

  /// For a segment's file and a state of its lookups: how they differ, or "" if they do not.
  Memo<std::string>& lookup_verdicts() { return lookup_verdicts_; }

  Memo<LookupCopyPtr>& derived_copies() { return derived_copies_; }

  /// Lets go of what has not been used since the last call.
  void forget_unused();

 private:
  /// Returns what `open` does, but tells why the file is missing if it is.
  template <class Open>
  auto open_listed(const std::string& file, Open&& open);

  EngineOptions options_;
  std::shared_ptr<BucketFiles> bucket_;
  MadeOnce<catalog::Catalog> catalog_;
  Memo<SegmentPtr> open_segments_{max_open_segments()};
  Memo<std::string> lookup_verdicts_{max_open_segments()};
  Memo<LookupCopyPtr> derived_copies_{UINT64_MAX};
};

inline constexpr std::string_view kSpillPrefix = "spill-";

std::uint64_t random_number();

}  // namespace cubit::engine
