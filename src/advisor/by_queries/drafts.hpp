#pragma once

#include <span>
#include <string>
#include <vector>

#include "advisor/by_queries/rehearsal.hpp"
#include "advisor/by_queries/star.hpp"

namespace cubit::advisor {

/// A requirement that the matcher has confirmed, and one of the aggregations that have it.
struct Need {
  Star* star = nullptr;
  Requirement requirement;
  const ReadableQuery* query = nullptr;
  std::size_t aggregation = 0;
  double weight = 0;

  std::string refusal;  ///< Set by `design_cubes` if it leaves the need out.
};

/// Sorts the needs into cubes, plans their cuboids within `budget` bytes in all, and adds those that get any
/// to `design`, with their models. Gives the bytes that they will take.
double design_cubes(Profiler& profiler, std::span<Need* const> needs, double budget, Design& design);

}  // namespace cubit::advisor
