#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/answer/gate.hpp"
#include "engine/answer/transient.hpp"
#include "query/cube_scan.hpp"
#include "query/top_query.hpp"
#include "sql/statement.hpp"

namespace cubit::engine {

/// Said in place of the error itself, which may be about a row that the query excludes.
inline constexpr const char* kFailedOnAValue = "An expression fails on a value that the query may not need.";

/// What all the work on one statement shares.
struct QueryContext {
  const Snapshot& snapshot;
  const QueryOptions& options;
  QueryCaches& caches;
  Control& control;
  Gate& gate;
  sql::Database& database;    ///< What the caller's SQL binds against.
  query::ResultStore* store;  ///< Null if results are not shared.
};

/// One cube's way of answering one aggregation: a scan of the segments that can serve it, and of a transient
/// one for the rows that those leave out. The arguments must outlive it.
class Candidate {
 public:
  /// With `top`, it reads that query's summaries.
  Candidate(const QueryContext& context, const sql::Aggregation& aggregation, sql::Evaluator& evaluator,
            const Cube& cube, std::unique_ptr<const query::TopQuery> top = nullptr);

  /// Whether the cube can answer. If not, `obstacles` says why, and it has no cost and cannot run.
  bool viable() const { return scan_.has_value(); }

  /// Why the cube does not answer, or not alone.
  std::vector<Obstacle> obstacles() const;

  /// Null if the aggregation does not match the cube.
  const ServedCube* served() const { return served_; }

  double cost() const;

  /// Whether the answer needs rows from the source.
  bool needs_source();

  /// Throws UserError(kNoCube) if the source no longer has those rows.
  void check_frozen_rows() const;

  /// Builds the transient segment. Call it once, before `run`, if the answer needs the source.
  void add_source_rows();

  /// Nothing if it reads summaries, and they do not prove the answer.
  std::optional<std::vector<Column>> run();
  bool reads_summaries() const { return top_ != nullptr; }

  bool estimates() const { return !query::estimates_used(*match_).empty(); }

  /// What to tell the user with the answer.
  std::vector<std::string> warnings() const;

  DimensionUse use() const;

  /// Equal only while it would read the same segments and copies, and give the same warnings.
  std::string signature() const;

  /// After `run`: what was read of the stored segments.
  AggregationPlan plan() const;

 private:
  void add_segments();
  void refuse(Obstacle obstacle);
  const Remainder& remainder() const { return wider_remainder_ ? *wider_remainder_ : served_->remainder(); }

  const QueryContext& context_;
  const sql::Aggregation& aggregation_;
  const Cube& cube_;
  std::unique_ptr<const query::TopQuery> top_;
  std::shared_ptr<const query::Match> match_;
  const ServedCube* served_ = nullptr;
  std::optional<query::CubeScan> scan_;
  std::optional<Obstacle> obstacle_;
  TimeSet unable_;  ///< The ranges of the segments that lack what the aggregation needs.
  std::optional<Remainder> wider_remainder_;
  std::optional<SourceRows> source_rows_;
  SegmentPtr transient_;
};

}  // namespace cubit::engine
