#pragma once

#include "sql/aggregation.hpp"
#include "sql/duck/flat/site.hpp"

namespace cubit::sql {

/// Moves all that `flat` reads of the outer query into `correlation`, and groups it instead by what was
/// compared with that. Throws Obstacle unless each such comparison is an equality.
void decorrelate(Aggregation& flat, Correlation& correlation);

}  // namespace cubit::sql
