#pragma once

#include <memory>
#include <string>
#include <vector>

#include "advisor/estimate/distinct.hpp"
#include "advisor/tally.hpp"
#include "base/control.hpp"
#include "build/builder.hpp"

/// What an Estimator works from: a look at a cube's segments or, before it has any, at its source.
namespace cubit::advisor {

/// Rows that cuboids could be made from: fact rows, or the cells of a cuboid in some or all segments.
class Population {
 public:
  virtual ~Population() = default;

  virtual Sample sample(Control& control) = 0;

  /// Passes every row to `sink`, with the columns of `wanted`.
  virtual void scan(Mask wanted, const HashedRowSink& sink, Control& control) = 0;

  Mask dimensions = 0;
  double size = 0;  ///< The rows that `scan` gives.

  /// How many times as many cells all segments have as those that it reads.
  double scale = 1;
};

struct Survey {
  std::size_t dimensions = 0;
  double rows = 0;  ///< Of the fact table.
  double segments = 1;

  /// Dimensions whose values differ from segment to segment, so that a filter on one skips segments.
  Mask timed = 0;
  std::vector<std::unique_ptr<Population>> populations;

  /// Cuboids to learn sizes from. If `built`, they are the cube's own; else they are of a sample.
  Tally examples;
  bool built = false;

  /// Whether the populations may be read in full, to count with sketches.
  bool may_scan = true;

  /// Builds some cuboids from all rows, as one segment whose keys start with the segment that a row would be
  /// in, and keeps nothing. Empty if `built`.
  std::function<Tally(std::span<const Cuboid>)> build_trial;

  double other_bytes = 0;   ///< Of dictionaries, and of all else that no choice of cuboids changes.
  double read_seconds = 0;  ///< To read the source once; 0 if `built`.
};

/// Opens the segment at an index, oldest first.
using SegmentOpener = std::function<std::shared_ptr<const Segment>(std::size_t)>;

/// Of `count` segments, without the source. Those that lack part of the cube only add their bytes.
/// `cube` must outlive the survey.
Survey survey_segments(const BoundCube& cube, std::size_t count, const SegmentOpener& open, Control& control);

struct SourceTables {
  /// For each node of the model, a SELECT of its table's raw rows.
  std::vector<std::string> selects;

  /// SQL over the fact table's bare column names that gives the index of a row's segment as an INTEGER;
  /// empty if there is one segment.
  std::string segment_sql;
  std::size_t segments = 1;

  /// The rows to draw; 0 for as many as good estimates need.
  double sample_rows = 0;
};

/// Counts the fact rows and builds a sample of them in memory. The cube's cuboids do not matter.
/// `database`, and what `resources` refers to, must outlive the survey.
Survey survey_source(sql::Database& database, const BoundCube& cube, const SourceTables& tables,
                     const build::Resources& resources);

}  // namespace cubit::advisor
