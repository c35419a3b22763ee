#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/control.hpp"
#include "engine/definitions/definitions.hpp"
#include "source/databases/conformance.hpp"

namespace cubit::engine {

struct SourceInfo {
  std::string name;
  std::string kind;
  bool can_browse = false;
  std::map<std::string, std::string> settings;  ///< With secrets masked. Only system admins get any.
  std::vector<std::string> tables;              ///< Those of the project that come from it.
};

struct SourceTable {
  std::string schema;
  std::string name;
  bool is_view = false;
  std::string loaded_as;  ///< Its name in the project; empty if it has none.
};

/// An empty `source` is the project's only one that lists tables.
struct SourceName {
  std::string project;
  std::string source;
};

/// What an added table is called. Projects that speak Kylin's SQL always name theirs as Kylin does.
enum class Naming : std::uint8_t {
  kOwn,    ///< "sales".
  kKylin,  ///< "PUBLIC.SALES".
};

struct SyncReport {
  ApplyReport applied;
  std::vector<std::string> loaded;  ///< The project's names of the tables that were added or read again.
};

/// A project's sources, and the schemas and tables that they list. Any thread may call any method.
/// Listing sources needs the management role, and browsing one the project's admin. Trying a connection and
/// adding tables need a system admin, or a null caller.
class Sources {
 public:
  Sources(Core& core, const Caller* caller) : core_(core), caller_(caller) {}

  std::vector<SourceInfo> list(const std::string& project) const;

  /// Connects, and says to what. With `settings` it tries those instead, which need not be stored yet; a
  /// masked secret in them stands for the stored one.
  std::string test(const SourceName& name, const std::map<std::string, std::string>& settings,
                   Control& control) const;

  std::vector<std::string> schemas(const SourceName& name, Control& control) const;

  /// Of a schema, which is found in any letter case; or of all, if it is empty.
  std::vector<SourceTable> tables(const SourceName& name, const std::string& schema, Control& control) const;

  /// What a table's schema would be, if it were added.
  std::vector<ColumnDefinition> columns(const SourceName& name, const std::string& schema,
                                        const std::string& table, Control& control) const;

  /// Adds `tables`, or reads their schemas again: each is "table", "schema.table" or "schema.*". With none,
  /// it does so for all that the project has from the source.
  SyncReport sync(const SourceName& name, const std::vector<std::string>& tables, ApplyOptions options,
                  Control& control, Naming naming = Naming::kOwn) const;

  /// Runs the conformance test of a database's dialect.
  std::vector<source::databases::Finding> conform(const SourceName& name, Control& control) const;

 private:
  Core& core_;
  const Caller* caller_;
};

/// The source of that name or, if it is empty, the only one that lists tables. Throws UserError.
const SourceDefinition& source_in(const Project& project, const std::string& name);

/// The file of a dialect that comes with the program.
std::string shipped_dialect(const std::string& name);

}  // namespace cubit::engine
