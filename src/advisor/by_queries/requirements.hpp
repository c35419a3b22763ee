#pragma once

#include "advisor/by_queries/star.hpp"

namespace cubit::advisor {

/// The dimensions and measures that should serve `aggregation`, whose relation `fact` is the star's; only the
/// matcher can tell whether they do. Unless `constants_are_real`, no dimension depends on a filter's
/// constants.
Requirement requirement_of(const sql::Aggregation& aggregation, int fact, bool constants_are_real, Star& star,
                           Profiler& profiler);

}  // namespace cubit::advisor
