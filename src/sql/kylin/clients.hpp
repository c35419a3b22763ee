#pragma once

#include <string>

#include "sql/duck/session.hpp"

namespace cubit::sql::kylin {

/// For a project in DuckDB's dialect: `sql` without what Kylin's clients write by themselves, and DuckDB
/// gives no meaning to. That is the catalog `defaultCatalog`, the schema `DEFAULT`, and FLOOR(time TO unit).
std::string respell_for_clients(Session& session, std::string sql);

}  // namespace cubit::sql::kylin
