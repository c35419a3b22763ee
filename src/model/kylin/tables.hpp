#pragma once

#include <string>

#include "model/definition.hpp"
#include "model/kylin/json.hpp"
#include "model/kylin/notes.hpp"

namespace cubit::kylin {

/// "DB.TABLE", for a name that may lack its database.
std::string with_database(const std::string& name);

/// "DB.TABLE", of a file in table/.
std::string table_name(const Json& table);

std::vector<ColumnDefinition> read_columns(const Json& table, const Notes& notes);

/// The table, with its rows looked for under `data`, which is absolute. Throws a `fault`.
TableDefinition read_table(const Json& table, const std::string& data, const Notes& notes);

}  // namespace cubit::kylin
