#pragma once

#include <string>
#include <vector>

#include "engine/access/caller.hpp"
#include "server/pg/catalog/catalog.hpp"
#include "server/services.hpp"

namespace cubit::pg {

std::vector<std::string> projects_open_to(engine::Engine& engine, const engine::Caller& caller);

/// Throws UserError(kForbidden) unless the caller may query the project.
Listing listing_for(engine::Engine& engine, const engine::CallerPtr& caller, const std::string& project_name);

}  // namespace cubit::pg
