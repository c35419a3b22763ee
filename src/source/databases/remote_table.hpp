#pragma once

#include <optional>
#include <string>
#include <vector>

#include "source/databases/view.hpp"

/// What a database's catalog says of its tables, and how that fits cubit's schemas.
namespace cubit::source::databases {

struct RemoteColumn {
  std::string name;
  std::string database_type;
  TypeRule rule;
  Type type;
  std::optional<Type> declared;  ///< If the user has given it another type.
  bool is_key = false;           ///< Whether it is part of the primary key.
};

struct RemoteTable {
  const RemoteColumn* find(std::string_view column) const;

  /// For reading `column`, where the table has no alias.
  Output output(const RemoteColumn& column, const DatabaseDialect& dialect) const;

  std::string schema;
  std::string name;
  std::string sql;  ///< Its qualified, quoted name.
  std::vector<RemoteColumn> columns;
};

struct CatalogEntry {
  std::string schema;
  std::string name;
  bool is_view = false;
  bool is_default = false;  ///< Whether its name alone finds it.
};

/// By schema and name.
std::vector<CatalogEntry> list_tables(View& view, Control& control);

/// Finds a table in any letter case, and works out its schema.
TableSchema inspect(View& view, const TableDefinition& table, Control& control);

/// The table as it is now. Throws UserError(kBadSource), naming each column that no longer fits `schema`.
RemoteTable open_table(View& view, const TableDefinition& table, const TableSchema& schema, Control& control);

}  // namespace cubit::source::databases
