#pragma once

#include <string>
#include <vector>

#include "answers/differential/random_star.hpp"

/// The roundabout ways in which tools ask for what a cube holds. `dimensions` are those of one cuboid.
namespace cubit::test {

/// A test of a dimension against a subquery: IN, EXISTS or scalar, correlated or not.
Term random_subquery_test(Random& random, const RandomStar& star, const std::vector<Term>& dimensions);

/// A join with rows that no model has, on a dimension. It adds the column kOutsideLabel.
Term random_outside_join(Random& random, const RandomStar& star, const std::vector<Term>& dimensions);

inline constexpr const char* kOutsideLabel = "outside.label";

/// An aggregate that follows from `measure` and the dimensions; or `measure` itself, if it is no SUM.
Term random_rewrite(Random& random, const Term& measure, const std::vector<Term>& dimensions);

/// A query that works `measure` out in a correlated subquery, or over the branches of a UNION ALL.
std::string random_nesting(Random& random, const RandomStar& star, const Term& measure,
                           const std::vector<Term>& dimensions);

}  // namespace cubit::test
