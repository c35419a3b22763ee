#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/freshness/listings.hpp"
#include "engine/freshness/records.hpp"
#include "engine/reports.hpp"
#include "engine/streams/reach.hpp"

namespace cubit::engine {

/// Fact rows that a query must read from the source.
struct Remainder {
  std::vector<Portion> portions;
  std::string identity;  ///< Equal only for the same rows of the same versions of the same files.
};

/// A cube as queries see it during one snapshot: which segments to use, open, and which rows they leave out.
/// It never changes, and any thread may use it. The constructor's references must outlive it.
class ServedCube {
 public:
  struct Usable {
    const catalog::SegmentRecord* record;
    SegmentPtr segment;
  };

  ServedCube(Home& home, const Listings& listings, const Cube& cube, Control& control);

  const catalog::DictionaryFiles& dictionaries() const { return records_.dictionaries; }
  const std::vector<catalog::LookupCopy>& lookup_copies() const { return records_.lookup_copies; }
  const CubeRecords& records() const { return records_; }
  const Cube& cube() const { return cube_; }

  /// The snapshot's files, and its databases as they were at the cube's last check.
  const Listings& listings() const { return listings_; }

  /// Why it answers nothing at all, if so.
  const std::optional<Obstacle>& refusal() const { return refusal_; }

  const std::vector<Usable>& segments() const { return usable_; }

  /// Whether the source was checked. If not, the segments are all there is.
  bool follows_source() const { return ledger_.has_value(); }

  /// The rows that `segments` do not hold.
  const Remainder& remainder() const { return remainder_; }

  /// Those, and the rows of `unused`, the ranges of some of `segments`. Only if it follows the source.
  Remainder remainder_without(TimeSet unused) const;

  /// Why there is a remainder.
  std::vector<Obstacle> explain_remainder() const;

  /// The frozen segments that hold rows which the source no longer has, even if the cube is disabled.
  const std::vector<const catalog::SegmentRecord*>& irreplaceable(Control& control) const;

  /// Of a streaming cube, even if it is disabled.
  const Reach& reach() const { return reach_; }

  Time as_of() const { return as_of_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// Those of the warnings that also bear on an answer from the raw rows.
  const std::vector<std::string>& removal_warnings() const { return removal_warnings_; }

 private:
  bool check_source(const Table& table);
  std::vector<std::string> find_stale(Home& home, Control& control);
  void do_without_unreachable_databases(Control& control);
  void warn_of_drift();
  bool warn_of_rewriting(const std::set<std::string>& folders);  ///< False if there are none.
  void warn_of_ignored_files(Control& control);
  bool source_lacks_rows_of(const Ledger& ledger, std::size_t segment, Control& control) const;

  const Cube& cube_;
  CubeRecords records_;
  Listings listings_;
  Time frozen_until_;
  Reach reach_;
  std::optional<Obstacle> refusal_;
  std::optional<Ledger> ledger_;
  std::vector<std::string> stale_reasons_;  ///< For each record; empty if it is usable.
  TimeSet stale_;
  std::vector<Usable> usable_;
  Remainder remainder_;
  MadeOnce<std::vector<const catalog::SegmentRecord*>> irreplaceable_;
  Time as_of_ = kOpenEnd;
  Time last_built_ = kOpenStart;
  std::vector<std::string> warnings_;
  std::vector<std::string> removal_warnings_;
};

}  // namespace cubit::engine
