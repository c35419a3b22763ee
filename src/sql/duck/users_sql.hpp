#pragma once

#include <span>

#include "sql/duck/session.hpp"
#include "sql/parameter.hpp"

namespace cubit::sql {

/// Binds a user's statement, using table indexes from `first_table_index` up. Throws UserError(kInvalidSql)
/// with the file, the line and the nearest valid name.
BoundSelect bind_users_sql(Session& session, const Text& sql, std::span<const Parameter> parameters,
                           duckdb::idx_t first_table_index = 0);

/// Gives `view` the query `sql` and its columns. Throws as `bind_users_sql` does.
void bind_users_view(Session& session, const Text& sql, duckdb::CreateViewInfo& view);

}  // namespace cubit::sql
