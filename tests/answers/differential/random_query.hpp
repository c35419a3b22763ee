#pragma once

#include <string>

#include "answers/differential/random_cube.hpp"
#include "answers/differential/random_star.hpp"
#include "support/answer.hpp"

namespace cubit::test {

struct RandomQuery {
  std::string sql;
  RowOrder order = RowOrder::kAny;

  /// Whether it keeps to what the cube holds. The others are near misses, which a cube could get wrong.
  bool fits_cube = true;
};

/// A query with exactly one right answer.
RandomQuery random_query(Random& random, const RandomStar& star, const RandomCube& cube);

}  // namespace cubit::test
