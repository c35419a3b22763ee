#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/control.hpp"
#include "query/code_cache.hpp"
#include "query/cuboid_read.hpp"
#include "query/lookup_copy.hpp"
#include "query/match.hpp"
#include "query/result_store.hpp"
#include "storage/segment.hpp"

namespace cubit::query {

/// What a scan did with the segments that have names.
struct ScanReads {
  std::vector<CuboidRead> cuboids;
  std::uint64_t segments_skipped = 0;  ///< None of their values passes the filters.
};

/// Answers one matched aggregation from segments that hold disjoint rows.
/// `add` and `run` throw UserError(kEvaluation or kOverflow) when an expression fails on a value that the
/// query might exclude: the caller then drops the message and runs the aggregation on the raw rows.
class CubeScan {
 public:
  /// The arguments must outlive the scan. `copies` is called only for derived columns.
  CubeScan(const Match& match, sql::Evaluator& evaluator, CodeCache& cache, LookupCopies copies = {});
  ~CubeScan();

  /// Picks the segment's cheapest cuboid. If none can answer, says why and leaves the scan as it was.
  /// `name` must outlive the scan. Unless it is empty, no other segment has ever had it.
  std::optional<Miss> add(std::shared_ptr<const Segment> segment, std::string_view name = {});

  /// Those of the segments in which some row may pass the filters.
  std::vector<std::string> names_to_read() const;

  /// About how many cells `run` will read.
  double cost() const;

  /// The aggregation's result, for sql::Statement::answer. Those of named segments are shared in `store`.
  std::vector<Column> run(Control& control, ResultStore* store = nullptr);

  /// For after `run`.
  ScanReads reads() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cubit::query
