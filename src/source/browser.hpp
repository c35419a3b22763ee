#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/control.hpp"
#include "model/definition.hpp"

/// A source that lists its schemas and tables, as a database or a Hive catalog does. A table that it lists is
/// defined by its `source` and the option `name: schema.table`.
namespace cubit::source {

/// The keys under which `inspect_table` puts, in TableSchema::reading, what it found such a table to be
/// called.
inline constexpr const char* kSchemaKey = "schema";
inline constexpr const char* kTableKey = "table";

struct ListedTable {
  std::string name;
  bool is_view = false;
};

/// For one thread at a time. Failures are UserError(kBadSource).
class Browser {
 public:
  virtual ~Browser() = default;

  /// What it is connected to: "PostgreSQL 15.4".
  virtual std::string product(Control& control) = 0;

  /// Both are sorted by name.
  virtual std::vector<std::string> schemas(Control& control) = 0;
  virtual std::vector<ListedTable> tables(const std::string& schema, Control& control) = 0;
};

bool can_browse(const SourceDefinition& origin);

/// Connects. Throws UserError(kUnsupported) unless `can_browse`.
std::unique_ptr<Browser> open_browser(const SourceDefinition& origin, Control& control);

}  // namespace cubit::source
