#pragma once

#include <string>
#include <vector>

#include "engine/reports.hpp"
#include "server/api/json.hpp"

namespace cubit::results {

using server::Json;

/// "2024-01-31T08:30:15.250Z".
std::string iso_time(Time time);

/// {"route", "as_of", "warnings"}.
Json json_of(const engine::QueryReport& report);

/// For each: the cube and cuboids that answer it, or why none do.
Json json_of(const std::vector<engine::AggregationPlan>& aggregations);
Json json_of(const engine::Explanation& explanation);

/// For people to read.
std::vector<std::string> lines_of(const engine::Explanation& explanation);

/// The members of an object that has some, as RowWriter::finish takes them.
std::string as_more_members(const Json& object);

}  // namespace cubit::results
