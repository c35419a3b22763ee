#pragma once

#include <optional>
#include <set>

#include "engine/freshness/lookup_check.hpp"
#include "engine/jobs/plan.hpp"

namespace cubit::engine {

/// Compares a cube's segments with its sources, and says what would bring them up to date. It changes nothing
/// but the extents of `records`. A plan points into the planner's arguments, which must outlive both.
class Planner {
 public:
  /// Throws if a source cannot be reached.
  Planner(Home& home, const Listings& listings, const Cube& cube, CubeRecords& records, Control& control);

  /// What is missing or stale in `range`. Call one of these three, once.
  Plan plan_build(TimeRange range, bool force);

  /// The segments that touch `range`, fresh or not.
  Plan plan_refresh(TimeRange range, bool force);

  /// For each segment, why it differs from what a build would make of it; empty if it does not.
  std::vector<std::string> staleness();

  const Ledger& ledger() const { return ledger_.value(); }
  const std::string& lookup_state() const { return lookups_.state(); }
  LookupCheck& lookups() { return lookups_; }

 private:
  void learn(catalog::Extents extents);
  void read_ledger(bool force);
  void find_vanished();
  bool is_missing(const catalog::SegmentRecord& segment) const { return !files_.contains(segment.file); }

  /// See Target::rewritten.
  std::vector<TimeRange> partitions_to_compare(std::size_t index) const;
  TimeRange scope_of(TimeRange range);
  void plan_gaps(TimeRange scope);
  void plan_rebuild(std::size_t index, std::string reason, bool force);

  /// What would bring a segment up to date, but for the rows of a rebuild; nothing if it is.
  std::optional<Target> update_of(std::size_t index, const std::string& lookup_change);

  Home& home_;
  const Listings& listings_;
  const Cube& cube_;
  CubeRecords& records_;
  Control& control_;
  LookupCheck lookups_;
  std::string contents_;
  std::set<std::string> files_;     ///< Those in the folder of segments.
  std::set<std::string> detailed_;  ///< As `survey_new_files` gave them.
  bool force_ = false;
  std::optional<Ledger> ledger_;
  std::vector<Portion> uncovered_;
  TimeSet uncovered_times_;
  Plan plan_;
};

}  // namespace cubit::engine
