#include "engine/definitions/resolve.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "engine/definitions/meaning.hpp"
#include "engine/planning/choice.hpp"
#include "engine/streams/hooks.hpp"
#include "measure/recipes.hpp"
#include "model/stored_form.hpp"
#include "model/yaml/sources.hpp"
#include "source/kafka/topic.hpp"
#include "sql/cube_binder.hpp"
#include "sql/definition_binder.hpp"

namespace cubit::engine {
namespace {

template <class Definitions>
auto find_named(Definitions& definitions, const Text& name) {
  return std::ranges::find_if(definitions,
                              [&](const auto& other) { return same_name(other.name.text, name.text); });
}

template <class Definition>
void overlay(std::vector<Definition>& all, const std::vector<Definition>& written) {
  for (const Definition& definition : written) {
    if (const auto found = find_named(all, definition.name); found != all.end()) {
      *found = definition;
    } else {
      all.push_back(definition);
    }
  }
}

template <class Definition>
void require(const std::vector<Definition>& definitions, const Text& name, std::string_view kind) {
  if (find_named(definitions, name) == definitions.end()) {
    std::vector<std::string> names;
    std::ranges::transform(definitions, std::back_inserter(names),
                           [](const auto& one) { return one.name.text; });
    throw UserError(ErrorCode::kInvalidDefinition, "{}There is no {} '{}'.{}", name.where(), kind, name.text,
                    suggestion(name.text, names));
  }
}

void check_references(const ProjectDefinition& project) {
  for (const TableDefinition& table : project.tables) {
    if (table.source) {
      require(project.sources, *table.source, "source");
      check_keys(table, *find_source(project.sources, table.source->text));
    }
  }
  for (const ViewDefinition& view : project.views) {
    if (find_named(project.tables, view.name) != project.tables.end() ||
        find_named(project.models, view.name) != project.models.end()) {
      throw UserError(ErrorCode::kInvalidDefinition,
                      "{}View '{}' has the name of a table or a model. Rename one.", view.name.where(),
                      view.name.text);
    }
  }
  for (const ModelDefinition& model : project.models) {
    require(project.tables, model.fact, "table");
    for (const JoinDefinition& join : model.joins) {
      require(project.tables, join.table, "table");
    }
  }
  for (const CubeDefinition& cube : project.cubes) {
    require(project.models, cube.model, "model");
    const ModelDefinition& model = *find_named(project.models, cube.model);
    const bool timed = !cube.auto_merge.empty() || cube.retention || cube.start || cube.freeze_after;
    if (timed && !model.partition && !is_stream(project, model.fact)) {
      throw UserError(ErrorCode::kInvalidDefinition,
                      "{}Cube '{}' sets auto_merge, retention, start or freeze_after, which need segments by "
                      "time. Give model '{}' a partition.",
                      cube.name.where(), cube.name.text, cube.model.text);
    }
  }
}

void check_measures(const CubeDefinition& cube, const BoundCube& bound) {
  for (const Measure& measure : bound.measures) {
    try {
      storage_of(measure);
    } catch (const UserError& error) {
      const auto written = std::ranges::find(cube.measures, measure.name, &Text::text);
      throw UserError(error.code(), "{}{}", (written == cube.measures.end() ? cube.name : *written).where(),
                      error.what());
    }
  }
}

/// Returns what `bind` does. If `definition` is not among those `written`, a failure says whose it is.
template <class Definition, class Bind>
auto naming_bystander(const std::vector<Definition>& written, const Definition& definition, const char* kind,
                      Bind&& bind) {
  try {
    return bind();
  } catch (const UserError& error) {
    if (find_named(written, definition.name) != written.end()) {
      throw;
    }
    throw UserError(error.code(), "{} (in {} '{}', which must change too)", error.what(), kind,
                    definition.name.text);
  }
}

/// Returns them in an order in which each comes after those that it reads.
std::vector<ViewDefinition> define_views(sql::Database& database, std::vector<ViewDefinition> pending) {
  std::vector<ViewDefinition> defined;
  while (!pending.empty()) {
    std::vector<std::string> mistakes;
    const auto define = [&](const ViewDefinition& view) {
      try {
        database.define_view(view);
      } catch (const UserError& error) {
        const std::string mistake = fmt::format("{} (in view '{}')", error.what(), view.name.text);
        if (error.code() == ErrorCode::kLimitExceeded) {
          throw UserError(error.code(), "{}", mistake);
        }
        mistakes.push_back(mistake);
        return false;
      }
      defined.push_back(view);
      return true;
    };
    if (std::erase_if(pending, define) == 0) {
      constexpr std::size_t kMostShown = 20;
      mistakes.resize(std::min(mistakes.size(), kMostShown));
      throw UserError(ErrorCode::kInvalidDefinition, "{}", join(mistakes, "\n"));
    }
  }
  return defined;
}

/// A table that is defined as before keeps its schema while its files are away, so its cubes can still
/// change. Kylin's tables may be declared before their files arrive.
TableSchema schema_of(sql::Database& database, const TableDefinition& table, bool mentioned,
                      const Table* known, const ProjectDefinition& project, Dialect dialect) {
  const SourceDefinition* origin = table.source ? find_source(project.sources, table.source->text) : nullptr;
  if (!mentioned || (known != nullptr && same_definition(known->definition, table) &&
                     !is_reachable(*source::open_source(database, table, known->schema, origin)))) {
    return known->schema;
  }
  if (dialect == Dialect::kKylin && origin == nullptr && !table.declared.empty() &&
      !is_reachable(*source::open_source(database, table, {table.declared}))) {
    return {table.declared};
  }
  Control control;
  return source::inspect_table(database, table, control, origin);
}

/// Streaming tables come last, as their transforms may read the others.
Schemas schemas_of(sql::Database& database, const Project& old, const ProjectDefinition& written,
                   const ProjectDefinition& all, Schemas schemas, Dialect dialect) {
  const auto is_mentioned = [&](const TableDefinition& table) {
    return find_named(written.tables, table.name) != written.tables.end();
  };
  sql::TableColumns others;
  for (const TableDefinition& table : all.tables) {
    const std::string& name = table.name.text;
    if (!is_stream(all, table.name)) {
      if (!schemas.contains(name)) {
        schemas[name] = schema_of(database, table, is_mentioned(table), old.find_table(name), all, dialect);
      }
      others[name] = schemas[name].columns;
    }
  }
  for (const TableDefinition& table : all.tables) {
    if (Control control; is_stream(all, table.name)) {
      const Table* known = old.find_table(table.name.text);
      const bool keeps = known != nullptr && known->is_stream() &&
                         (!is_mentioned(table) || source::keeps_columns(known->definition, table));
      schemas[table.name.text] = source::inspect_topic(table, *find_source(all.sources, table.source->text),
                                                       others, keeps ? &known->schema : nullptr, control);
    }
  }
  return schemas;
}

}  // namespace

bool is_reachable(const source::Source& source) {
  try {
    return !source.list().parts.empty();
  } catch (const UserError&) {
    return false;
  }
}

BoundCube bind_checked(sql::Database& database, const BoundModel& model, const CubeDefinition& cube) {
  BoundCube bound = sql::bind_cube(database, model, cube);
  check_measures(cube, bound);
  return bound;
}

std::unique_ptr<Project> resolve(const Project& old, const ProjectDefinition& written,
                                 const Schemas& inspected, const Home& home) {
  const Dialect dialect = written.dialect.value_or(old.dialect());
  ProjectDefinition all = old.definition();
  for (const SourceDefinition& source : written.sources) {
    overlay(all.sources, {unmasked(source, find_source(old.sources(), source.name.text))});
  }
  overlay(all.tables, written.tables);
  overlay(all.models, written.models);
  overlay(all.cubes, written.cubes);
  overlay(all.views, written.views);
  check_references(all);
  check_streams(all);

  sql::Database database({.memory_bytes = home.database_options().memory_bytes, .dialect = dialect});
  std::vector<catalog::Definition> stored;
  if (dialect == Dialect::kKylin) {
    stored.push_back({kSettingKind, kDialectSetting, "kylin"});
  }
  for (const SourceDefinition& source : all.sources) {
    stored.push_back({kSourceKind, lower_case(source.name.text), to_stored(source)});
  }
  const Schemas schemas = schemas_of(database, old, written, all, inspected, dialect);
  for (const TableDefinition& table : all.tables) {
    const TableSchema& schema = schemas.at(table.name.text);
    database.define_table(table.name.text, schema.columns);
    stored.push_back({kTableKind, lower_case(table.name.text), to_stored(table), to_stored(schema)});
  }
  std::map<std::string, BoundModel> models;
  for (const ModelDefinition& model : all.models) {
    const std::string key = lower_case(model.name.text);
    const BoundModel& bound = models[key] =
        naming_bystander(written.models, model, kModelKind, [&] { return sql::bind_model(database, model); });
    stored.push_back({kModelKind, key, to_stored(model), to_stored(bound), sql::flat_view(database, bound)});
    if (!all.views.empty() && find_named(all.tables, model.name) == all.tables.end()) {
      database.define_view(model.name.text, stored.back().view);
    }
  }
  for (const CubeDefinition& cube : all.cubes) {
    BoundCube bound = naming_bystander(written.cubes, cube, kCubeKind, [&] {
      return bind_checked(database, models.at(lower_case(cube.model.text)), cube);
    });
    if (const Cube* was = old.find_cube(cube.name.text)) {
      carry_choice(database, *was, cube, bound);
    }
    stored.push_back({kCubeKind, lower_case(cube.name.text), to_stored(cube), to_stored(bound)});
  }
  for (const ViewDefinition& view : define_views(database, all.views)) {
    stored.push_back({kViewKind, lower_case(view.name.text), to_stored(view)});
  }

  if (stored.empty()) {  // A project exists for as long as it has a row.
    stored.push_back({kSettingKind, kDialectSetting, "duckdb"});
  }

  const Project unversioned(old.name(), stored, {});
  for (const Cube& cube : unversioned.cubes()) {
    stored[cube.stored - unversioned.stored().data()].version = version_of(cube);
  }
  return std::make_unique<Project>(old.name(), std::move(stored), home.database_options());
}

}  // namespace cubit::engine
