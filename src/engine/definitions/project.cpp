#include "engine/definitions/project.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/definitions/sealing.hpp"
#include "model/stored_form.hpp"

namespace cubit::engine {
namespace {

template <class Entry>
const Entry* find_named(const std::deque<Entry>& entries, std::string_view name) {
  const auto found = std::ranges::find_if(
      entries, [&](const Entry& entry) { return same_name(entry.definition.name.text, name); });
  return found == entries.end() ? nullptr : &*found;
}

template <class Entry>
const Entry* required(const Entry* entry) {
  ensure(entry != nullptr, "a stored definition names one that is not stored");
  return entry;
}

template <class Entry>
auto definitions_of(const std::deque<Entry>& entries) {
  std::vector<decltype(Entry::definition)> definitions;
  definitions.reserve(entries.size());
  for (const Entry& entry : entries) {
    definitions.push_back(entry.definition);
  }
  return definitions;
}

bool is_lookup_only(const Table& table, const std::deque<Model>& models) {
  const auto uses = [&](const Model& model) { return std::ranges::count(model.tables, &table) > 0; };
  const auto is_fact_of = [&](const Model& model) { return model.tables.front() == &table; };
  return std::ranges::any_of(models, uses) && std::ranges::none_of(models, is_fact_of);
}

}  // namespace

const BoundCube& Cube::bound() const {
  return parsed.get([&] { return std::make_unique<BoundCube>(from_stored<BoundCube>(stored->resolved)); });
}

Project::Project(std::string name, std::vector<catalog::Definition> stored, sql::DatabaseOptions options)
    : name_(std::move(name)), stored_(std::move(stored)), options_(std::move(options)) {
  for (const catalog::Definition& one : stored_) {
    if (one.kind == kSettingKind) {
      ensure(one.name == kDialectSetting, "a stored setting is unknown");
      options_.dialect = one.written == "kylin" ? Dialect::kKylin : Dialect::kDuckDb;
    } else if (one.kind == kSourceKind) {
      sources_.push_back(from_stored<SourceDefinition>(one.written));
    } else if (one.kind == kTableKind) {
      Table& table = tables_.emplace_back();
      table.definition = from_stored<TableDefinition>(one.written);
      table.schema = from_stored<TableSchema>(one.resolved);
    } else if (one.kind == kModelKind) {
      add_model(one);
    } else if (one.kind == kViewKind) {
      views_.push_back(from_stored<ViewDefinition>(one.written));
    } else {
      ensure(one.kind == kCubeKind, "a stored definition is of an unknown kind");
      Cube& cube = cubes_.emplace_back();
      cube.definition = from_stored<CubeDefinition>(one.written);
      cube.key = {name_, one.name};
      cube.stored = &one;
      cube.model = required(find_model(cube.definition.model.text));
    }
  }
  for (Table& table : tables_) {
    if (table.definition.source) {
      table.origin = required(find_source(sources_, table.definition.source->text));
    }
    table.lookup_only = is_lookup_only(table, models_);
  }
}

void Project::add_model(const catalog::Definition& stored) {
  Model& model = models_.emplace_back();
  model.definition = from_stored<ModelDefinition>(stored.written);
  model.bound = from_stored<BoundModel>(stored.resolved);
  model.stored = &stored;
  for (const ModelNode& node : model.bound.nodes) {
    model.tables.push_back(required(find_table(node.table)));
  }
  if (model.definition.partition) {
    model.partitioning.emplace(model.definition, model.tables.front()->schema);
  }
}

ProjectDefinition Project::definition() const {
  return {Text{name_},
          definitions_of(tables_),
          definitions_of(models_),
          definitions_of(cubes_),
          dialect() == Dialect::kDuckDb ? std::nullopt : std::optional(dialect()),
          views_,
          sources_};
}

const Table* Project::find_table(std::string_view name) const { return find_named(tables_, name); }
const Model* Project::find_model(std::string_view name) const { return find_named(models_, name); }
const Cube* Project::find_cube(std::string_view name) const { return find_named(cubes_, name); }

const Cube& Project::cube(std::string_view name) const {
  if (const Cube* found = find_cube(name)) {
    return *found;
  }
  std::vector<std::string> names;
  for (const Cube& other : cubes_) {
    names.push_back(other.name());
  }
  throw UserError(ErrorCode::kNotFound, "Project '{}' has no cube '{}'.{}", name_, name,
                  suggestion(name, names));
}

sql::Database& Project::database() const {
  return database_.get([&] {
    auto database = std::make_unique<sql::Database>(options_);
    for (const Table& table : tables_) {
      database->define_table(table.name(), table.schema.columns);
    }
    for (const Model& model : models_) {
      if (find_table(model.definition.name.text) == nullptr) {
        database->define_view(model.definition.name.text, model.stored->view);
      }
    }
    for (const ViewDefinition& view : views_) {
      database->define_view(view);
    }
    return database;
  });
}

const source::Source& Project::source(const Table& table) const {
  return table.source.get(
      [&] { return source::open_source(database(), table.definition, table.schema, table.origin); });
}

std::string resolve_project(catalog::Reader& reader, const std::string& name) {
  const std::vector<std::string> projects = reader.projects();
  for (const std::string& project : projects) {
    if (name.empty() ? projects.size() == 1 : same_name(project, name)) {
      return project;
    }
  }
  if (projects.empty()) {
    throw UserError(ErrorCode::kNotFound,
                    "This home has no project yet. Define one with 'cubit apply FILE.yaml'.");
  }
  if (name.empty()) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "This home has several projects ({}). Choose one with --project.", join(projects, ", "));
  }
  throw UserError(ErrorCode::kNotFound, "There is no project '{}'.{}", name, suggestion(name, projects));
}

std::shared_ptr<const Project> load_project(Home& home, const std::string& name,
                                            std::shared_ptr<const Project> known) {
  std::string resolved;
  auto stored = home.catalog().read([&](catalog::Reader& reader) {
    resolved = resolve_project(reader, name);
    return read_definitions(home, reader, resolved);
  });
  if (known && known->name() == resolved && known->stored() == stored) {
    return known;
  }
  return std::make_shared<Project>(resolved, std::move(stored), home.database_options());
}

}  // namespace cubit::engine
