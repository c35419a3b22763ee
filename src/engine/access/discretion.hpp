#pragma once

#include <string_view>

#include "base/error.hpp"
#include "engine/access/caller.hpp"
#include "engine/reports.hpp"

/// Keeps what is said about a query from telling more than its answer may. Those who only query learn nothing
/// of the server's files; those under rules also nothing of the cubes' dimensions and cells, which span what
/// is hidden. A null caller is the home's owner.
namespace cubit::engine {

class Project;

/// Whether the caller may be told of paths and of what is wrong in a source, as in a job's log.
bool sees_details(std::string_view project, const Caller* caller);

void withhold_details(QueryReport& report, const Project& project, const Caller* caller);

/// Throws an error with the same code and fewer details, if `error` has any that the caller may not see.
void refuse_discreetly(const UserError& error, std::string_view project, const Caller* caller);

}  // namespace cubit::engine
