#include "engine/definitions/import.hpp"

#include <algorithm>
#include <filesystem>

#include "engine/definitions/apply.hpp"
#include "engine/sources/sources.hpp"
#include "model/kylin/streams.hpp"
#include "model/stored_form.hpp"
#include "source/browser.hpp"
#include "source/hive/metastore.hpp"
#include "sql/definition_binder.hpp"

namespace cubit::engine {
namespace {

using kylin::Note;

/// A project, less whatever would keep it from being applied.
struct CheckedImport {
  kylin::ImportedProject project;
  Schemas schemas;  ///< Of all its tables.
};

class Checker {
 public:
  Checker(Home& home, CheckedImport& import)
      : project_(import.project),
        schemas_(import.schemas),
        old_(current_project(home, project_.definition.name->text)),
        database_({.memory_bytes = home.database_options().memory_bytes, .dialect = Dialect::kKylin}) {}

  void check(const std::string& source) {
    kylin::keep_settings(old_.sources(), project_.definition);
    move_to_source(source);
    each(project_.definition.tables, &Checker::check_table, &kylin::ImportedProject::refuse_table);
    each(project_.definition.models, &Checker::check_model, &kylin::ImportedProject::refuse_model);
    each(project_.definition.cubes, &Checker::check_cube, &kylin::ImportedProject::refuse_cube);
  }

 private:
  /// `definitions` is a copy, as refusing one removes it.
  template <class Definition>
  void each(std::vector<Definition> definitions, auto check, auto refuse) {
    for (const Definition& definition : definitions) {
      try {
        (this->*check)(definition);
      } catch (const UserError& error) {
        (project_.*refuse)(definition.name.text, error.what());
      }
    }
  }

  /// A database or a metastore knows its types better than Kylin's copy of them does. A folder knows none.
  void move_to_source(const std::string& name) {
    if (name.empty() &&
        (project_.database_tables.empty() || std::ranges::none_of(old_.sources(), source::can_browse))) {
      return;
    }
    const SourceDefinition& origin = source_in(old_, name);
    const bool is_hive = kind_of(origin) == SourceKind::kHive;
    const bool is_folder = is_hive && !source::hive::is_metastore(origin);
    for (TableDefinition& table : project_.definition.tables) {
      if (!table.source &&
          (!name.empty() || std::ranges::count(project_.database_tables, table.name.text) > 0)) {
        std::erase_if(table.options,
                      [&](const auto& option) { return !is_hive || option.first != "encoding"; });
        table = {table.name,
                 {},
                 table.options,
                 is_folder ? table.declared : std::vector<ColumnDefinition>(),
                 Text{origin.name.text}};
      }
    }
  }

  /// The metadata declares every column, so a table is imported even if its rows cannot be read yet.
  TableSchema inspect(const TableDefinition& table) {
    if (Control control; table.source) {
      const SourceDefinition* imported = find_source(project_.definition.sources, table.source->text);
      return source::inspect_table(database_, table, control,
                                   imported != nullptr ? imported : &source_in(old_, table.source->text));
    }
    std::string problem =
        fmt::format("There is no {}. Put its rows there, or import again with --data.", table.path.text);
    try {
      if (std::error_code ignored; std::filesystem::exists(table.path.text, ignored)) {
        Control control;
        return source::inspect_table(database_, table, control);
      }
    } catch (const UserError& error) {
      if (error.code() != ErrorCode::kBadSource) {
        throw;
      }
      problem = error.what();
      if (problem.find("'encoding'") != std::string::npos) {
        problem += fmt::format(" To set it here, import again with, for example, --encoding {}=latin-1.",
                               table.name.text);
      }
    }
    project_.notes.push_back({"table " + table.name.text, Note::Kind::kWarning, problem});
    const Table* known = old_.find_table(table.name.text);
    return known != nullptr && same_definition(known->definition, table) ? known->schema
                                                                         : TableSchema{table.declared};
  }

  void check_table(const TableDefinition& table) {
    const TableSchema& schema = schemas_[table.name.text] = inspect(table);
    database_.define_table(table.name.text, schema.columns);
  }

  void check_model(const ModelDefinition& model) {
    models_[model.name.text] = sql::bind_model(database_, model);
    if (model.partition) {
      const source::Partitioning checked(model, schemas_.at(model.fact.text));
    }
  }

  void check_cube(const CubeDefinition& cube) { bind_checked(database_, models_.at(cube.model.text), cube); }

  kylin::ImportedProject& project_;
  Schemas& schemas_;
  const Project old_;
  sql::Database database_;
  std::map<std::string, BoundModel> models_;
};

}  // namespace

std::vector<ImportReport> apply_backup(Home& home, const ImportRequest& request) {
  std::vector<CheckedImport> imports;
  for (kylin::ImportedProject& project :
       kylin::read_backup({request.apply.path, request.data, request.encodings, request.apply.project})) {
    Checker(home, imports.emplace_back(CheckedImport{std::move(project)})).check(request.source);
  }
  const auto apply = [&](const CheckedImport& import, bool dry_run) {
    return apply_definitions(home, import.project.definition,
                             {.dry_run = dry_run, .force = request.apply.force}, import.schemas,
                             {.labels = import.project.labels});
  };
  // A project that needs `force` goes first, and so fails before any has changed.
  if (imports.size() > 1) {
    std::ranges::partition(
        imports, [&](const CheckedImport& import) { return !apply(import, true).discards.empty(); });
  }
  std::vector<ImportReport> reports;
  reports.reserve(imports.size());
  for (const CheckedImport& import : imports) {
    reports.push_back(
        {apply(import, request.apply.dry_run), import.project.notes, import.project.definition.cubes.size()});
  }
  return reports;
}

}  // namespace cubit::engine
