#pragma once

#include <string_view>

#include "engine/definitions/project.hpp"
#include "model/kylin/descriptors.hpp"

/// A project's objects as Kylin's clients name and describe them.
namespace cubit::engine {

/// The table called `name`, which may have the schema DEFAULT although the table has none, or lack it.
const Table* find_kylin_table(const Project& project, std::string_view name);

/// Throws a kylin::fault for a table that the project lacks. `project` must outlive it.
kylin::Model::FindTable table_finder(const Project& project);

kylin::ModelParts parts_of(const Model& model);

}  // namespace cubit::engine
