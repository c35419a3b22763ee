#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catalog/job.hpp"
#include "model/bound.hpp"

/// What Planning answers with.
namespace cubit::engine {

struct CuboidStatistics {
  Cuboid key;
  std::vector<std::string> dimensions;  ///< The names of `key`.

  /// The index of the smallest cuboid that it can be rolled up from.
  std::optional<std::size_t> parent;
  std::size_t depth = 0;

  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::optional<double> shrink;  ///< Its rows over its parent's.
  std::string basis;             ///< Of `rows`: "exact", "sketch" or "sample".
  bool built = false;
  bool pinned = false;

  /// The queries of the history that it answered or, in a forecast, would; and those that needed all of it.
  std::uint64_t hits = 0;
  std::uint64_t exact_hits = 0;
};

/// Depth first, and the largest child first.
using CuboidTree = std::vector<CuboidStatistics>;

struct MeasureStatistics {
  std::string name;
  std::uint64_t bytes = 0;  ///< A state that measures share counts for the first.
};

struct DictionaryStatistics {
  std::string name;
  std::uint64_t values = 0;  ///< The most in one segment; all, for the dictionary of a distinct count.
  std::uint64_t bytes = 0;
};

struct Finding {
  std::string code;  ///< "expansion", "derived", "missed", "budget" or "incomplete".
  std::string message;
};

/// How far the figures of a cube that is not built can be trusted.
struct EstimateDetails {
  std::uint64_t sampled_rows = 0;
  double build_seconds = 0;
  std::string precision;  ///< In words.
};

struct CubeStatistics {
  double expansion_rate() const {
    return source_bytes == 0 ? 0 : static_cast<double>(bytes) / static_cast<double>(source_bytes);
  }

  std::string cube;
  std::vector<std::string> dimensions;
  std::string chosen_by;                    ///< Who chose the cuboids: "definition" or "planner".
  std::optional<EstimateDetails> estimate;  ///< Set if nothing is built.

  std::uint64_t segments = 0;
  std::uint64_t source_rows = 0;
  std::uint64_t source_bytes = 0;  ///< Of the joined columns that a build reads, uncompressed.
  std::uint64_t bytes = 0;         ///< Of the segments.
  std::uint64_t key_bytes = 0;
  std::uint64_t queries = 0;  ///< In the history.
  std::uint64_t missed = 0;   ///< Those of them that no cuboid could answer.

  CuboidTree cuboids;
  std::vector<MeasureStatistics> measures;
  std::vector<DictionaryStatistics> dictionaries;
  std::vector<Finding> warnings;
};

struct DesignFigures {
  std::uint64_t cuboids = 0;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;

  /// The mean for a query of the history or, without one, for one on any few dimensions.
  double query_seconds = 0;
};

/// What the planner would make of a cube.
struct Forecast {
  bool changes_anything() const { return !added.empty() || !dropped.empty(); }

  /// As OptimizeRequest takes them.
  std::vector<std::vector<std::string>> keys() const;

  std::string cube;
  std::vector<std::string> dimensions;
  std::uint64_t budget = 0;
  std::uint64_t queries = 0;  ///< In the history.
  DesignFigures before;
  DesignFigures after;
  double build_seconds = 0;

  CuboidTree cuboids;
  std::vector<std::size_t> added;  ///< Indexes into `cuboids`.
  std::vector<CuboidStatistics> dropped;
  std::vector<Finding> warnings;
};

struct AutopilotDecision {
  Time time = 0;
  std::string action;  ///< "optimize" or "keep".
  std::string reason;
  catalog::JobId job = 0;  ///< 0 if it started none.
  std::uint64_t budget = 0;
  std::uint64_t queries = 0;
  DesignFigures before;
  DesignFigures after;
};

}  // namespace cubit::engine
