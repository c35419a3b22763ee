#pragma once

#include <map>
#include <vector>

#include "advisor/workload.hpp"
#include "engine/definitions/project.hpp"

namespace cubit::engine {

/// A cube's query history, in terms of the dimensions that it has now.
struct Usage {
  struct Hits {
    std::uint64_t all = 0;
    std::uint64_t exact = 0;
  };

  std::vector<advisor::Demand> counted;  ///< Each query weighs 1.
  std::vector<advisor::Demand> recent;   ///< A query's weight halves every two weeks.
  std::map<Cuboid, Hits> hits;
  std::uint64_t queries = 0;
  std::uint64_t missed = 0;
};

Usage read_usage(Home& home, const Cube& cube);

/// The queries that the planner is to expect.
std::vector<advisor::Demand> expected_workload(const Cube& cube, const Usage& usage);

}  // namespace cubit::engine
