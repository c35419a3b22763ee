#pragma once

#include "source/browser.hpp"
#include "source/source.hpp"

/// The functions of source/source.hpp and source/browser.hpp, for a Hive Metastore or a warehouse folder.
/// Either only says where a table's files are and how to read them.
namespace cubit::source::hive {

TableSchema inspect_table(sql::Database& database, const TableDefinition& table,
                          const SourceDefinition& origin, Control& control);
std::string meaning(const TableDefinition& table, const TableSchema& schema);
std::unique_ptr<Source> open_table(sql::Database& database, const TableDefinition& table,
                                   const TableSchema& schema, const SourceDefinition& origin);
std::unique_ptr<Browser> open_browser(const SourceDefinition& origin);

}  // namespace cubit::source::hive
