#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/definition.hpp"
#include "sql/database.hpp"

/// Databases that show part of a project. `whole` is the project's own, and must outlive them.
namespace cubit::sql {

/// An empty database that shares the memory limit of `whole`. What is not defined in it cannot be read,
/// listed or suggested.
std::unique_ptr<Database> make_partial_database(Database& whole);

/// Whether `view`, which `whole` has, gives the same rows in `partial`, if perhaps with fewer columns.
bool means_the_same(Database& whole, Database& partial, const ViewDefinition& view);

/// A row of the table is seen only if it meets one of the conditions. They may read any of its columns.
struct RowRule {
  std::string table;
  std::vector<std::string> conditions;
};

/// Throws UserError(kInvalidSql) unless `condition` is true or false of each row by itself.
void check_row_condition(Database& whole, const std::string& table, const std::string& condition);

/// The definitions of `partial`, with the rules added to the plan of every statement. A row on which a
/// condition fails is not seen, and no expression of a statement that could fail meets an unseen row.
std::unique_ptr<Database> with_row_rules(Database& whole, Database& partial, std::span<const RowRule> rules);

}  // namespace cubit::sql
