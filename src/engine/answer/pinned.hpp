#pragma once

#include <optional>
#include <span>
#include <string>

#include "engine/definitions/project.hpp"

namespace cubit::engine {

/// The result of `select`, a statement over stand-ins whose first aggregation reads its only tables, as if
/// `segments` of `cube` held all the rows there are. Nothing if they cannot answer it.
std::optional<sql::Result> answer_from(const Project& project, const Cube& cube,
                                       std::span<const SegmentPtr> segments, const std::string& select,
                                       Control& control);

}  // namespace cubit::engine
