#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "catalog/records.hpp"
#include "source/source.hpp"

namespace cubit::engine {

/// Some or all of the rows of one file.
struct Portion {
  const source::Part* part = nullptr;
  TimeSet times;  ///< Where those rows may lie.

  /// Ranges that pick them out of the file; none if it has no others.
  TimeSet filter;
};

/// What has become of the files that a segment was built from.
struct Drift {
  std::vector<const catalog::Input*> changed;
  std::vector<const catalog::Input*> removed;
  bool frozen = false;  ///< It is final, whatever became of them.
  bool held = false;    ///< A writer is at work on some of them, so it stands until the writer is done.
  std::set<std::string> unmarked;  ///< If it is held: the folders that have lost their marker.

  bool any() const { return !changed.empty() || !removed.empty(); }

  /// Whether the segment must not be used.
  bool stale() const { return any() && !frozen && !held; }
};

/// Sets the rows that a cube's segments hold against the rows that the fact table has now. It does no I/O.
///
/// One rule covers new files, late rows, gaps and unbuilt ranges: the rows of a file version are covered
/// exactly where some segment lists that version as an input. A changed file is a new version, covered
/// nowhere.
class Ledger {
 public:
  /// A file that `extents` lacks may have rows anywhere. With `force`, no segment is held.
  /// The first two arguments must outlive the ledger.
  Ledger(std::span<const catalog::SegmentRecord> segments, const source::Listing& listing,
         const catalog::Extents& extents, Time frozen_until, bool force = false);

  const Drift& drift(std::size_t segment) const { return drifts_[segment]; }

  /// The rows that no segment holds, and all those in `redo`: the ranges of the segments that will not be
  /// used.
  std::vector<Portion> uncovered(const TimeSet& redo = {}) const;

  /// The rows that came or changed where a segment was frozen already. A changed file that reaches past the
  /// frozen segments is taken to have grown at its end.
  std::vector<Portion> ignored() const;

  /// All the rows in `times`.
  std::vector<Portion> within(const TimeSet& times) const;

  /// Whether each file that the segment has lost was part of a partition that has been written anew, whole,
  /// under other names.
  bool was_rewritten(std::size_t segment) const;

 private:
  struct File {
    const source::Part* part;
    TimeSet extent;
    TimeSet covered;
    bool unfinished;
  };

  /// Decides which segments stand although their files drifted.
  void settle(const source::Listing& listing, bool force);

  std::span<const catalog::SegmentRecord> segments_;
  std::vector<File> files_;
  std::vector<Drift> drifts_;
  TimeSet sealed_;  ///< Here no file adds anything.
  TimeSet held_;    ///< Here no unfinished file does.
};

/// An empty segment never freezes, as its files may be still to come.
bool is_frozen(const catalog::SegmentRecord& segment, Time frozen_until);

/// Whether a _SUCCESS marker vouches for the file at `path`.
bool is_marked(const source::Listing& listing, std::string_view path);

/// The warning for what Ledger::ignored gave, which must be something.
std::string ignored_warning(const std::string& cube, std::span<const Portion> ignored);

/// "the _SUCCESS marker of sales/dt=2024-01-01/ is missing". There must be some folder.
std::string missing_markers(const std::set<std::string>& folders);

/// Those rows of `portions` that lie in `times`.
std::vector<Portion> restricted(std::span<const Portion> portions, const TimeSet& times);
TimeSet times_of(std::span<const Portion> portions);
std::uint64_t bytes_of(std::span<const Portion> portions);

/// "a.csv changed", or "a.csv and 2 more files were removed". The drift must have some.
std::string describe(const Drift& drift);

/// Tells people which files `portions` are of. There must be some.
std::string describe(std::span<const Portion> portions);

}  // namespace cubit::engine
