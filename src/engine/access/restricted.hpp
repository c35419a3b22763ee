#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "engine/access/caller.hpp"
#include "engine/definitions/project.hpp"

/// A project as one caller sees it. A null caller is the home's owner.
namespace cubit::engine {

/// What the caller's SQL is bound against: hidden tables and columns do not exist in it, nor do the views
/// that need them, and row rules apply by themselves. A table is hidden too while one of its rules does not
/// fit it. `project` must outlive it. Throws UserError(kForbidden) if the caller may not query.
std::shared_ptr<sql::Database> database_for(const Project& project, const Caller* caller);

/// Whether that database has a table, a model's flat view or a view of this name.
bool sees_relation(const Project& project, const Caller* caller, std::string_view name);

/// `rules` with the table's own spelling of names. Throws UserError unless they fit it.
TableRules checked_rules(const Project& project, TableRules rules);

/// What `checked_rules` objects to; empty if nothing.
std::string fault_of(const Project& project, const TableRules& rules);

}  // namespace cubit::engine
