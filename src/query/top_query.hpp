#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "query/match.hpp"

namespace cubit::query {

/// A query for the groups with the greatest sums, restated as one that merges a cube's TOP_N summaries.
class TopQuery {
 public:
  /// One for each TOP_N measure whose ranked columns the aggregation groups by. Both must outlive them.
  static std::vector<std::unique_ptr<const TopQuery>> find(const sql::Aggregation& aggregation,
                                                           const BoundCube& cube);

  /// `ranked` are indexes of groups, in the order of the measure's arguments.
  TopQuery(const sql::Aggregation& aggregation, const Measure& measure, std::span<const std::size_t> ranked);

  /// Matches a query that groups by the other groups, and has one call, for the summaries.
  std::variant<std::shared_ptr<const Match>, Miss> match(const BoundCube& cube) const;

  /// About how many cells of plain measures take as long to read as one with a summary.
  double cost_of_cell() const { return cost_of_cell_; }

  /// Given the result of that query, that of the aggregation without the rows that its LIMIT drops; or
  /// nothing, if the summaries do not prove it.
  std::optional<std::vector<Column>> prove(std::span<const Column> merged) const;

 private:
  const sql::Aggregation& aggregation_;
  sql::Aggregation summaries_;
  std::vector<std::size_t> keys_;  ///< Indexes of groups, in the order that a summary's keys have them.
  Type summed_;
  double cost_of_cell_;
};

}  // namespace cubit::query
