#pragma once

#include <span>
#include <vector>

#include "advisor/mask.hpp"

namespace cubit::advisor {

/// One shape of query, and how often it comes.
struct Demand {
  Mask needed() const { return grouped | equal | ranged; }
  Mask filtered() const { return equal | ranged; }

  Mask grouped = 0;
  Mask equal = 0;   ///< Filtered by =, IN or IS NULL.
  Mask ranged = 0;  ///< Filtered in any other way.
  double weight = 1;
};

/// Each shape once, the commonest first, with weights that add up to 1. Rare ones beyond a thousand are left
/// out.
std::vector<Demand> normalized(std::span<const Demand> demands);

/// The queries to expect after those `seen`, whose weights are counts. They are the same again and, as far as
/// shapes were seen only once, new ones: mostly like those seen, but also of any few of `dimensions`.
/// Half of the last kind have a range on `time`. The same arguments give the same result.
std::vector<Demand> expected_workload(std::span<const Demand> seen, Mask dimensions, Mask time);

}  // namespace cubit::advisor
