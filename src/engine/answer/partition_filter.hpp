#pragma once

#include <string>

#include "engine/definitions/project.hpp"
#include "sql/aggregation.hpp"

namespace cubit::engine {

/// A condition on the bare partition columns of `model` that every fact row passes if it counts in
/// `aggregation`; empty if none is known. It spares a query the ranges that it does not ask about.
std::string partition_filter(const sql::Aggregation& aggregation, const Model& model);

/// The rows of `select` that pass such a condition.
std::string filtered(const std::string& select, const std::string& condition);

}  // namespace cubit::engine
