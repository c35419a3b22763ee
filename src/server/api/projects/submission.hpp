#pragma once

#include <functional>

#include "model/definition.hpp"
#include "server/api/call.hpp"

namespace cubit::server::native {

/// Reads definitions from a body of JSON or YAML, and gives them to `action`. An error of either that has its
/// place in the body is answered as {"code", "message", "field", "line"}; in JSON it has no line.
void with_submitted_definitions(Call& call, const std::function<void(const ProjectDefinition&)>& action);

}  // namespace cubit::server::native
