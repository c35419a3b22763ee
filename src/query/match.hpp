#pragma once

#include <memory>
#include <string>
#include <variant>

#include "model/bound.hpp"
#include "sql/aggregation.hpp"

namespace cubit::query {

/// Why a cube or a segment cannot answer.
struct Miss {
  std::string reason;
  std::string remedy;  ///< The change to the cube that would serve the query; empty if there is none.
};

/// An aggregation restated in a cube's dimensions and measures. Both must outlive it.
struct Match;

/// Proves that `aggregation` can be computed from the cells of `cube`, or says why not.
std::variant<std::shared_ptr<const Match>, Miss> match(const sql::Aggregation& aggregation,
                                                       const BoundCube& cube);

/// The measures that estimate what the aggregation asks for exactly, as their declarations allow.
std::vector<const Measure*> estimates_used(const Match& match);

/// The smallest cube that serves `match`: a segment built for it, from rows that the cube's own segments
/// do not cover, can be scanned beside them.
BoundCube smallest_cube(const Match& match);

}  // namespace cubit::query
