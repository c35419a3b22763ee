#include "engine/sources/sources.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/access/caller.hpp"
#include "engine/core.hpp"
#include "model/stored_form.hpp"
#include "model/yaml/sources.hpp"
#include "source/browser.hpp"
#include "source/databases/dialect.hpp"

namespace cubit::engine {
namespace {

std::shared_ptr<const Project> project_for(Core& core, const std::string& name, const Caller* caller,
                                           Role role) {
  std::shared_ptr<const Project> project = core.project(name);
  if (caller != nullptr) {
    caller->require(role, project->name());
  }
  return project;
}

bool is_loaded_from(const Table& table, const SourceDefinition& origin, const std::string& schema,
                    const std::string& name) {
  const auto has = [&](const char* key, const std::string& value) {
    return table.schema.reading.contains(key) && table.schema.reading.at(key) == value;
  };
  return table.origin == &origin && has(source::kSchemaKey, schema) && has(source::kTableKey, name);
}

std::vector<SourceTable> list_tables(const Project& project, const SourceDefinition& origin,
                                     const std::string& wanted, Control& control) {
  const std::unique_ptr<source::Browser> browser = source::open_browser(origin, control);
  const std::vector<std::string> schemas = browser->schemas(control);
  const bool is_exact = std::ranges::count(schemas, wanted) > 0;
  std::vector<SourceTable> tables;
  bool found = wanted.empty();
  for (const std::string& schema : schemas) {
    if (!wanted.empty() && (is_exact ? schema != wanted : !same_name(schema, wanted))) {
      continue;
    }
    found = true;
    for (const source::ListedTable& listed : browser->tables(schema, control)) {
      const auto loaded = std::ranges::find_if(project.tables(), [&](const Table& table) {
        return is_loaded_from(table, origin, schema, listed.name);
      });
      tables.push_back(
          {schema, listed.name, listed.is_view, loaded == project.tables().end() ? "" : loaded->name()});
    }
  }
  if (!found) {
    throw UserError(ErrorCode::kNotFound, "Source '{}' has no schema '{}' with tables.{}", origin.name.text,
                    wanted, suggestion(wanted, schemas));
  }
  return tables;
}

TableDefinition definition_of(const SourceDefinition& origin, const SourceTable& table, Naming naming) {
  const std::string qualified = table.schema + '.' + table.name;
  const std::string name = naming == Naming::kOwn ? table.name : upper_case(qualified);
  return {.name = {name}, .options = {{"name", {qualified}}}, .source = Text{origin.name.text}};
}

/// Those of `listed` that `pattern` names: at least one.
std::vector<SourceTable> matching(const std::vector<SourceTable>& listed, const std::string& pattern,
                                  const SourceDefinition& origin) {
  std::vector<SourceTable> found;
  std::vector<std::string> names;
  for (const SourceTable& table : listed) {
    const std::string& qualified = names.emplace_back(table.schema + '.' + table.name);
    if (pattern == qualified) {
      return {table};
    }
    if (same_name(pattern, qualified) || same_name(pattern, table.name) ||
        same_name(pattern, table.schema + ".*")) {
      found.push_back(table);
    }
  }
  if (found.empty()) {
    throw UserError(ErrorCode::kNotFound, "Source '{}' has no table '{}'.{}", origin.name.text, pattern,
                    suggestion(pattern, names));
  }
  if (found.size() > 1 && !pattern.ends_with(".*")) {
    throw UserError(ErrorCode::kInvalidArgument, "'{}' may be {}.{} or {}.{}. Name one of those.", pattern,
                    found[0].schema, found[0].name, found[1].schema, found[1].name);
  }
  return found;
}

void add_table(const Project& project, const SourceDefinition& origin, const SourceTable& table,
               Naming naming, ProjectDefinition& written) {
  const TableDefinition definition = table.loaded_as.empty()
                                         ? definition_of(origin, table, naming)
                                         : project.find_table(table.loaded_as)->definition;
  const auto twin = std::ranges::find_if(
      written.tables, [&](const auto& other) { return same_name(other.name.text, definition.name.text); });
  const bool is_repeated = twin != written.tables.end() && same_definition(*twin, definition);
  if (!is_repeated && (twin != written.tables.end() ||
                       (table.loaded_as.empty() && project.find_table(definition.name.text) != nullptr))) {
    throw UserError(ErrorCode::kConflict,
                    "Another table is called '{}' already. Define {}.{} in YAML, as 'other_name: {{source: "
                    "{}, name: {}.{}}}'.",
                    definition.name.text, table.schema, table.name, origin.name.text, table.schema,
                    table.name);
  }
  if (!is_repeated) {
    written.tables.push_back(definition);
  }
}

}  // namespace

const SourceDefinition& source_in(const Project& project, const std::string& name) {
  std::vector<std::string> names;
  for (const SourceDefinition& one : project.sources()) {
    if (!name.empty() || source::can_browse(one)) {
      names.push_back(one.name.text);
    }
  }
  if (const SourceDefinition* found =
          find_source(project.sources(), name.empty() && names.size() == 1 ? names[0] : name)) {
    return *found;
  }
  if (names.empty()) {
    throw UserError(ErrorCode::kNotFound, "Project '{}' has no database. Define one under 'sources'.",
                    project.name());
  }
  if (name.empty()) {
    throw UserError(ErrorCode::kInvalidArgument, "Project '{}' has several sources ({}). Name one.",
                    project.name(), join(names, ", "));
  }
  throw UserError(ErrorCode::kNotFound, "Project '{}' has no source '{}'.{}", project.name(), name,
                  suggestion(name, names));
}

std::vector<SourceInfo> Sources::list(const std::string& project) const {
  const std::shared_ptr<const Project> current = Definitions(core_, caller_).read(project);
  std::vector<SourceInfo> all;
  for (const SourceDefinition& origin : current->sources()) {
    SourceInfo& info = all.emplace_back(
        SourceInfo{origin.name.text, std::string(name_of(kind_of(origin))), source::can_browse(origin)});
    if (caller_ == nullptr || caller_->is_system_admin()) {
      const SourceDefinition shown = masked(origin);
      for (const auto& [key, value] : shown.options) {
        info.settings[key] = value.text;
      }
    }
    for (const Table& table : current->tables()) {
      if (table.origin == &origin) {
        info.tables.push_back(table.name());
      }
    }
  }
  return all;
}

std::string Sources::test(const SourceName& name, const std::map<std::string, std::string>& settings,
                          Control& control) const {
  const auto project = project_for(core_, name.project, caller_, Role::kSystemAdmin);
  if (settings.empty()) {
    return source::open_browser(source_in(*project, name.source), control)->product(control);
  }
  SourceDefinition tried{{name.source}};
  for (const auto& [key, value] : settings) {
    tried.options[key] = {value};
  }
  check_keys(tried);
  return source::open_browser(unmasked(tried, find_source(project->sources(), name.source)), control)
      ->product(control);
}

std::vector<std::string> Sources::schemas(const SourceName& name, Control& control) const {
  const auto project = project_for(core_, name.project, caller_, Role::kProjectAdmin);
  return source::open_browser(source_in(*project, name.source), control)->schemas(control);
}

std::vector<SourceTable> Sources::tables(const SourceName& name, const std::string& schema,
                                         Control& control) const {
  const auto project = project_for(core_, name.project, caller_, Role::kProjectAdmin);
  return list_tables(*project, source_in(*project, name.source), schema, control);
}

std::vector<ColumnDefinition> Sources::columns(const SourceName& name, const std::string& schema,
                                               const std::string& table, Control& control) const {
  const auto project = project_for(core_, name.project, caller_, Role::kProjectAdmin);
  const SourceDefinition& origin = source_in(*project, name.source);
  const SourceTable found =
      matching(list_tables(*project, origin, schema, control), schema + '.' + table, origin).front();
  return source::inspect_table(project->database(), definition_of(origin, found, Naming::kOwn), control,
                               &origin)
      .columns;
}

SyncReport Sources::sync(const SourceName& name, const std::vector<std::string>& tables, ApplyOptions options,
                         Control& control, Naming naming) const {
  const auto project = project_for(core_, name.project, caller_, Role::kSystemAdmin);
  const SourceDefinition& origin = source_in(*project, name.source);
  ProjectDefinition written;
  if (tables.empty()) {
    for (const Table& table : project->tables()) {
      if (table.origin == &origin) {
        written.tables.push_back(table.definition);
      }
    }
  } else {
    const std::vector<SourceTable> listed = list_tables(*project, origin, "", control);
    for (const std::string& pattern : tables) {
      for (const SourceTable& table : matching(listed, pattern, origin)) {
        add_table(*project, origin, table, project->dialect() == Dialect::kKylin ? Naming::kKylin : naming,
                  written);
      }
    }
  }
  SyncReport report;
  std::ranges::transform(written.tables, std::back_inserter(report.loaded),
                         [](const auto& one) { return one.name.text; });
  report.applied = Definitions(core_, caller_).apply(project->name(), std::move(written), options).report;
  return report;
}

std::vector<source::databases::Finding> Sources::conform(const SourceName& name, Control& control) const {
  const auto project = project_for(core_, name.project, caller_, Role::kSystemAdmin);
  const SourceDefinition& origin = source_in(*project, name.source);
  if (kind_of(origin) != SourceKind::kDatabase) {
    throw UserError(ErrorCode::kInvalidArgument, "Source '{}' is no database, so it has no dialect.",
                    origin.name.text);
  }
  return source::databases::check_conformance(origin, control);
}

std::string shipped_dialect(const std::string& name) {
  return std::string(source::databases::shipped_dialect_text(name));
}

}  // namespace cubit::engine
