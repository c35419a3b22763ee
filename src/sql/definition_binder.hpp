#pragma once

#include <functional>

#include "model/bound.hpp"
#include "model/definition.hpp"
#include "sql/database.hpp"

/// Resolves the SQL of definitions against the stand-ins of a Database. A mistake is a
/// UserError(kInvalidDefinition) with the file, the line and the nearest valid name.
namespace cubit::sql {

/// Checks that the joins are equalities that form a tree, in whatever order they are listed.
BoundModel bind_model(Database& database, const ModelDefinition& model);

/// Refuses what could not be stored: a type of kOther, or a value that depends on the clock, chance or
/// settings.
BoundExpr bind_expression(Database& database, const BoundModel& model, const Text& expression);

/// Binds one aggregate call, such as SUM(price * quantity). Whether cubit has that function is not checked.
Measure bind_measure(Database& database, const BoundModel& model, const Text& aggregate);

/// The SELECT over stand-ins that shows a model as one flat table, with its join types and filter. It leaves
/// out the columns that `hides(table, column)`, and the others keep their names.
using HidesColumn = std::function<bool(const std::string&, const std::string&)>;
std::string flat_view(Database& database, const BoundModel& model, const HidesColumn& hides = {});

}  // namespace cubit::sql
