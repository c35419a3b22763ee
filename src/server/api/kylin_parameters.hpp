#pragma once

#include <vector>

#include "server/api/json.hpp"
#include "sql/parameter.hpp"

namespace cubit::server {

/// The `params` of a query: [{"className": "java.sql.Date", "value": "2024-01-31"}, ...].
/// Throws UserError(kInvalidArgument).
std::vector<sql::Parameter> kylin_parameters(const Json& params);

/// A value of `type` from its text, in which a decimal takes the size that it needs. `position` counts from
/// 1, for the UserError(kInvalidArgument).
sql::Parameter typed_parameter(TypeId type, const std::string& text, std::size_t position);

}  // namespace cubit::server
