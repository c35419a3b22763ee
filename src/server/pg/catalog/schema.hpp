#pragma once

#include <string>
#include <string_view>

/// The part of PostgreSQL's catalog that is the same for everyone. It is made from what catalog.cpp defines.
namespace cubit::pg {

/// Holds the views of information_schema, a name that the SQL engine keeps for its own.
inline constexpr std::string_view kStandardSchema = "standard_views";

/// Whether `token` names a table of pg_catalog, or a function that only the catalog has.
bool is_catalog_name(std::string_view token, bool is_called);

/// The SQL that defines those tables and functions, and information_schema.
const std::string& schema_script();

}  // namespace cubit::pg
