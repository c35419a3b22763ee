#pragma once

#include <string>

#include "catalog/catalog.hpp"

namespace cubit::catalog {

/// Removes a project's rows from every table that has a column `project`, so that a later project of the same
/// name inherits no grant, job or history.
void remove_project(Writer& writer, const std::string& project);

}  // namespace cubit::catalog
