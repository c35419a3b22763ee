#pragma once

#include "source/files/location.hpp"
#include "source/source.hpp"

/// The functions of source/source.hpp, for a table that has a `path`.
namespace cubit::source {

TableSchema inspect_files(sql::Database& database, const TableDefinition& table, Control& control);
std::string meaning_of_files(const TableDefinition& table, const TableSchema& schema);

/// With a `placement`, the table needs no path.
std::unique_ptr<Source> open_files(sql::Database& database, const TableDefinition& table,
                                   const TableSchema& schema, std::unique_ptr<Placement> placement = nullptr);

}  // namespace cubit::source
