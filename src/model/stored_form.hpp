#pragma once

#include <string>
#include <string_view>

#include "model/bound.hpp"
#include "model/definition.hpp"

/// The text in which the metastore keeps definitions: a line of JSON with a version. A reader ignores keys
/// that it does not know and gives missing ones their defaults, so the version rises only when that would be
/// wrong.
///
/// `T` is TableDefinition, TableSchema, ModelDefinition, CubeDefinition, ViewDefinition, BoundModel or
/// BoundCube.
namespace cubit {

/// Equal values give equal text. The file and line of each Text are kept too.
template <class T>
std::string to_stored(const T& value);

/// Throws UserError: kNewerFormat if a later cubit wrote `text`, kCorrupt if none did.
template <class T>
T from_stored(std::string_view text);

/// Whether two definitions say the same, wherever they were written.
template <class T>
bool same_definition(const T& left, const T& right);

}  // namespace cubit
