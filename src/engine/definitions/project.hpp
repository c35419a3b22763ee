#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "engine/home/home.hpp"
#include "model/bound.hpp"
#include "model/sources.hpp"
#include "source/source.hpp"

namespace cubit::engine {

// The kinds of catalog::Definition.
inline constexpr const char* kSourceKind = "source";
inline constexpr const char* kTableKind = "table";
inline constexpr const char* kModelKind = "model";
inline constexpr const char* kCubeKind = "cube";
inline constexpr const char* kViewKind = "view";
inline constexpr const char* kSettingKind = "setting";

/// Stored only if it is not DuckDB's.
inline constexpr const char* kDialectSetting = "dialect";

struct Table {
  const std::string& name() const { return definition.name.text; }
  bool comes_from(SourceKind kind) const { return origin != nullptr && kind_of(*origin) == kind; }

  /// Whether its rows can change with no sign that a snapshot would see.
  bool is_live() const { return comes_from(SourceKind::kDatabase); }
  bool is_stream() const { return comes_from(SourceKind::kKafka); }

  TableDefinition definition;
  TableSchema schema;
  const SourceDefinition* origin = nullptr;  ///< Null for files. Show it only `masked`.
  bool lookup_only = false;                  ///< Some model joins it, and none has it as its fact table.
  MadeOnce<source::Source> source;
};

struct Model {
  ModelDefinition definition;
  BoundModel bound;
  const catalog::Definition* stored = nullptr;
  std::vector<const Table*> tables;  ///< For each node.
  std::optional<source::Partitioning> partitioning;
};

struct Cube {
  const std::string& name() const { return definition.name.text; }
  const Table& fact() const { return *model->tables.front(); }

  /// Parsed on first use, as it may have thousands of cuboids.
  const BoundCube& bound() const;

  CubeDefinition definition;
  catalog::CubeKey key;
  const catalog::Definition* stored = nullptr;
  const Model* model = nullptr;
  MadeOnce<BoundCube> parsed;
};

/// One state of a project's definitions, and the SQL engine that knows them. It never changes, and any thread
/// may use it. Names are found in any letter case.
class Project {
 public:
  /// `stored` has the settings, the sources, the tables, the models, the cubes, and then each view after
  /// those that it reads.
  Project(std::string name, std::vector<catalog::Definition> stored, sql::DatabaseOptions options);

  const std::string& name() const { return name_; }
  Dialect dialect() const { return options_.dialect; }
  const std::vector<catalog::Definition>& stored() const { return stored_; }
  const std::vector<SourceDefinition>& sources() const { return sources_; }
  const std::deque<Table>& tables() const { return tables_; }
  const std::deque<Model>& models() const { return models_; }
  const std::deque<Cube>& cubes() const { return cubes_; }
  const std::vector<ViewDefinition>& views() const { return views_; }
  ProjectDefinition definition() const;

  const Table* find_table(std::string_view name) const;
  const Model* find_model(std::string_view name) const;
  const Cube* find_cube(std::string_view name) const;

  /// Throws UserError(kNotFound) with the nearest name.
  const Cube& cube(std::string_view name) const;

  /// Has a stand-in for each table, a flat view for each model, and the views. Started on first use.
  sql::Database& database() const;
  const source::Source& source(const Table& table) const;

  /// For engine/access/restricted.hpp, which weighs them.
  Memo<std::shared_ptr<sql::Database>>& restricted_databases() const { return restricted_databases_; }

 private:
  static constexpr std::uint64_t kRestrictedDatabasesWeight = 8192;

  void add_model(const catalog::Definition& stored);

  std::string name_;
  std::vector<catalog::Definition> stored_;
  sql::DatabaseOptions options_;
  MadeOnce<sql::Database> database_;
  mutable Memo<std::shared_ptr<sql::Database>> restricted_databases_{kRestrictedDatabasesWeight};
  std::vector<SourceDefinition> sources_;
  std::deque<Table> tables_;
  std::deque<Model> models_;
  std::deque<Cube> cubes_;
  std::vector<ViewDefinition> views_;
};

/// The stored spelling of `name`, or the only project's if it is empty. Throws UserError if there is none.
std::string resolve_project(catalog::Reader& reader, const std::string& name);

/// The project as the metastore has it now: `known` itself, if that is still so.
std::shared_ptr<const Project> load_project(Home& home, const std::string& name,
                                            std::shared_ptr<const Project> known = nullptr);

}  // namespace cubit::engine
