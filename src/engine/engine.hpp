#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/control.hpp"
#include "engine/import.hpp"
#include "engine/reports.hpp"
#include "engine/requests.hpp"
#include "model/definition.hpp"
#include "sql/description.hpp"
#include "sql/result.hpp"

namespace cubit::engine {

class Core;

/// A home, and everything that can be done with it. Any thread may call any method, and any number of
/// engines, in any number of processes, may share a home. Failures are UserErrors; a method that fails, is
/// cancelled or loses power leaves each segment as it was before or as it would be after.
///
/// Queries run on a snapshot of the definitions, the segments and the source's files, each taken when first
/// needed. `poll` ends the snapshot, and so does every other method that takes a request or a cube's name.
class Engine {
 public:
  /// Touches no file. The home is made by the first `apply`.
  explicit Engine(EngineOptions options);
  ~Engine();

  /// What the other facades of this folder are made from.
  Core& core() { return *core_; }

  /// Makes later queries see what has changed in the home and in the source files.
  void poll();

  /// Creates or updates what a file defines. Throws kNeedsForce, changing nothing, rather than discard built
  /// data.
  ApplyReport apply(const ApplyRequest& request);
  std::string export_yaml(const std::string& project = {});

  /// Applies each project of a backup of Kylin's metadata, leaving out the objects that are at fault.
  std::vector<ImportReport> import_kylin(const ImportRequest& request);

  /// Runs one statement. `sink` gets nothing unless the statement binds.
  QueryReport query(const Text& sql, const QueryOptions& options, sql::ResultSink& sink, Control& control);

  /// Routes one statement and scans the cubes that answer it, but aggregates no raw rows.
  Explanation explain(const Text& sql, const QueryOptions& options, Control& control);

  /// The columns and parameters of one statement, which it only binds.
  sql::Description describe(const Text& sql, const QueryOptions& options);

  /// Builds what is missing or stale in the range; then applies retention and merges automatically.
  /// This and the next two wait for any running job that has part of their range.
  JobReport build(const RangeRequest& request, Control& control);

  /// Rebuilds the segments that touch the range, fresh or not.
  JobReport refresh(const RangeRequest& request, Control& control);

  /// Joins the segments inside the range, without the source.
  JobReport merge(const RangeRequest& request, Control& control);

  SegmentListing segments(const CubeName& name);

  /// Checks every checksum, and compares the answers of each fresh segment with the source.
  VerifyReport verify(const CubeName& name, Control& control);

  std::vector<CubeInfo> cubes(const std::string& project = {});

  /// A disabled cube keeps its segments and can be built, but answers no query.
  void set_enabled(const CubeName& name, bool enabled);
  void delete_segment(const CubeName& name, const std::string& segment);

  /// Deletes every segment.
  void purge_cube(const CubeName& name);

  /// Copies the definition, not the segments.
  void clone_cube(const CubeName& name, const std::string& new_name);
  void drop_cube(const CubeName& name);

  /// Newest first, without steps and logs; of every cube if `name.cube` is empty.
  std::vector<catalog::Job> jobs(const CubeName& name = {});
  catalog::Job job(catalog::JobId id);

  /// A running job, in whatever process, stops within moments and keeps the segments that it finished.
  void cancel_job(catalog::JobId id);
  void pause_job(catalog::JobId id);

  /// Runs what is left of a paused, failed or cancelled job.
  JobReport resume_job(catalog::JobId id, Control& control);

  /// Removes the files that nothing refers to, and returns how many. Every job does this too.
  std::size_t clean();

  /// Copies the home, as of one moment, into a new or empty folder. Jobs and queries go on meanwhile.
  void backup(const std::string& folder, Control& control);

  /// Replaces the home's contents with those of a backup, in one step. Throws kNeedsForce if it has any.
  void restore(const std::string& folder, bool force, Control& control);

 private:
  std::unique_ptr<Core> core_;
};

}  // namespace cubit::engine
