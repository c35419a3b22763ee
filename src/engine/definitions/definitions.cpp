#include "engine/definitions/definitions.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "catalog/projects.hpp"
#include "engine/access/caller.hpp"
#include "engine/access/records.hpp"
#include "engine/core.hpp"
#include "engine/definitions/apply.hpp"
#include "engine/definitions/descriptors.hpp"
#include "engine/definitions/sealing.hpp"
#include "engine/home/drafts.hpp"
#include "model/mistake.hpp"
#include "model/yaml.hpp"

namespace cubit::engine {
namespace {

void require(const Caller* caller, Role role, std::string_view project) {
  if (caller != nullptr) {
    caller->require(role, project);
  }
}

const catalog::Definition* find_stored(const Project& project, std::string_view kind, std::string_view name) {
  const auto found = std::ranges::find_if(project.stored(), [&](const catalog::Definition& one) {
    return one.kind == kind && same_name(one.name, name);
  });
  return found == project.stored().end() ? nullptr : &*found;
}

const catalog::Definition& stored(const Project& project, std::string_view kind, std::string_view name) {
  if (const catalog::Definition* found = find_stored(project, kind, name)) {
    return *found;
  }
  std::vector<std::string> names;
  for (const catalog::Definition& other : project.stored()) {
    if (other.kind == kind) {
      names.push_back(other.name);
    }
  }
  throw UserError(ErrorCode::kNotFound, "Project '{}' has no {} '{}'.{}", project.name(), kind, name,
                  suggestion(name, names));
}

void check_put(const Project& project, std::string_view kind, const std::string& name, Put put) {
  if (put == Put::kUpdate) {
    stored(project, kind, name);
    return;
  }
  checked_name({name});
  if (find_stored(project, kind, name) != nullptr) {
    throw UserError(ErrorCode::kConflict, "Project '{}' already has a {} '{}'. Choose another name.",
                    project.name(), kind, name);
  }
}

/// Empties one list of `written`, or refuses. Comparing the YAML lets a masked secret stand for itself.
template <class Definition>
void skip_unchanged(const ProjectDefinition& old, ProjectDefinition& written,
                    std::vector<Definition> ProjectDefinition::* list, std::string_view kind) {
  const auto yaml_of = [&](const Definition& definition) {
    ProjectDefinition alone;
    (alone.*list).push_back(definition);
    return to_yaml(alone);
  };
  for (const Definition& given : written.*list) {
    const auto known = std::ranges::find_if(
        old.*list, [&](const Definition& one) { return same_name(one.name.text, given.name.text); });
    if (known == (old.*list).end() || yaml_of(*known) != yaml_of(given)) {
      throw UserError(ErrorCode::kForbidden,
                      "{}Only a system admin may define or change {} '{}'. Leave it out.", given.name.where(),
                      kind, given.name.text);
    }
  }
  (written.*list).clear();
}

/// Settings choose the programs and machines that run a cube's jobs.
void refuse_new_settings(const Project& old, const CubeDefinition& cube) {
  const Cube* was = old.find_cube(cube.name.text);
  for (const auto& [key, value] : cube.settings) {
    const bool is_kept = was != nullptr && was->definition.settings.contains(key) &&
                         was->definition.settings.at(key).text == value.text;
    if (!is_kept && key != "memory" && key != "threads") {
      throw UserError(ErrorCode::kForbidden, "{}Only a system admin may set '{}'. Leave it out.",
                      value.where(), key);
    }
  }
}

/// "cube a", "model b", ... for the models and cubes that name an object.
std::vector<std::string> users_of(const Project& project, std::string_view kind, std::string_view name) {
  std::vector<std::string> users;
  for (const Table& table : project.tables()) {
    if (kind == kSourceKind && table.definition.source && same_name(table.definition.source->text, name)) {
      users.push_back("table " + table.name());
    }
  }
  for (const Model& model : project.models()) {
    if (kind == kTableKind && std::ranges::count(model.tables, project.find_table(name)) > 0) {
      users.push_back("model " + model.definition.name.text);
    }
  }
  for (const Cube& cube : project.cubes()) {
    if (kind == kModelKind && cube.model == project.find_model(name)) {
      users.push_back("cube " + cube.name());
    }
  }
  return users;
}

}  // namespace

/// Returns what `action` makes of the project as it is defined now.
template <class Change>
auto Definitions::change(const std::string& project, Change&& action) const {
  const Core::Changing changing(core_);
  return until_current([&] { return action(*read(project)); });
}

Applied Definitions::commit(const Project& old, const ProjectDefinition& written, ApplyOptions options,
                            Authorship authorship) const {
  authorship.author = caller_ == nullptr ? "" : caller_->name();
  const std::shared_ptr<const Project> next = resolve(old, written, {}, core_.home());
  return {replace_project(core_.home(), old, *next, {.dry_run = options.dry_run, .force = options.force},
                          authorship),
          next};
}

Labels Definitions::labels_of(const Project& project, std::string_view kind, std::string_view name) const {
  return core_.home().catalog().read(
      [&](catalog::Reader& reader) { return ProjectLabels(reader, project.name()).of(kind, name); });
}

std::vector<std::string> Definitions::projects() const {
  if (!core_.home().exists()) {
    return {};
  }
  auto names = core_.home().catalog().read([](catalog::Reader& reader) { return reader.projects(); });
  std::erase_if(names, [&](const std::string& name) {
    return caller_ != nullptr && !caller_->may(Role::kQuery, name);
  });
  return names;
}

void Definitions::create_project(const std::string& name, Dialect dialect,
                                 const std::string& description) const {
  require(caller_, Role::kSystemAdmin, name);
  checked_name({name});
  const Core::Changing changing(core_);
  until_current([&] {
    const Project old = current_project(core_.home(), name);
    if (!old.stored().empty()) {
      throw UserError(ErrorCode::kConflict, "There already is a project '{}'. Choose another name.",
                      old.name());
    }
    commit(old, {.dialect = dialect}, {}, {.labels = {{{kProjectKind, ""}, {.description = description}}}});
  });
}

void Definitions::drop_project(const std::string& name, bool force) const {
  require(caller_, Role::kSystemAdmin, name);
  change(name, [&](const Project& project) {
    core_.home().catalog().write([&](catalog::Writer& writer) {
      if (read_definitions(core_.home(), writer, project.name()) != project.stored()) {
        throw Outdated();
      }
      for (const Cube& cube : project.cubes()) {
        if (!force && !writer.segment_files(cube.key).empty()) {
          throw UserError(ErrorCode::kNeedsForce,
                          "Cube {} has built data, which would be lost. Drop it first, or use --force.",
                          cube.name());
        }
      }
      catalog::remove_project(writer, project.name());
      renew_access_revision(writer);
    });
  });
  try_to_remove_unused_files(core_.home());
}

std::shared_ptr<const Project> Definitions::read(const std::string& project) const {
  if (caller_ != nullptr) {
    caller_->require(Role::kManagement, project);
    caller_->require_no_rules(project, "read or change definitions");
  }
  return core_.project(project);
}

Applied Definitions::apply(const std::string& project, ProjectDefinition written,
                           ApplyOptions options) const {
  const auto apply_to = [&](const Project& old) {
    if (written.name && !same_name(written.name->text, old.name())) {
      throw mistake(*written.name, "These definitions are of project '{}', not '{}'. Leave out 'project'.",
                    written.name->text, old.name());
    }
    if (caller_ != nullptr && !caller_->is_system_admin()) {
      const ProjectDefinition known = old.definition();
      skip_unchanged(known, written, &ProjectDefinition::sources, kSourceKind);
      skip_unchanged(known, written, &ProjectDefinition::tables, kTableKind);
      for (const CubeDefinition& cube : written.cubes) {
        refuse_new_settings(old, cube);
      }
      // Row rules are written in the project's dialect.
      if (written.dialect.value_or(old.dialect()) != old.dialect()) {
        caller_->require(Role::kProjectAdmin, old.name());
      }
    }
    return commit(old, written, options);
  };
  return options.dry_run ? apply_to(*read(project)) : change(project, apply_to);
}

std::string Definitions::put_model(const std::string& project, std::string_view descriptor, Put put,
                                   bool force) const {
  return change(project, [&](const Project& old) {
    const kylin::Json json = kylin::Json::parse(descriptor);
    check_put(old, kModelKind, json["name"].text(), put);
    const Model* was = old.find_model(json["name"].text());
    const auto replaced = was == nullptr ? std::nullopt : std::optional(parts_of(*was));
    auto [model, labels] =
        kylin::read_model_descriptor(json, table_finder(old), replaced ? &*replaced : nullptr);
    const std::string name = model.name.text;
    commit(old, {.models = {std::move(model)}}, {.force = force}, {.labels = {{{kModelKind, name}, labels}}});
    return name;
  });
}

std::string Definitions::put_cube(const std::string& project, std::string_view descriptor, Put put,
                                  bool force) const {
  return change(project, [&](const Project& old) {
    const kylin::Json json = kylin::Json::parse(descriptor);
    check_put(old, kCubeKind, json["name"].text(), put);
    const Model* model = old.find_model(stored(old, kModelKind, json["model_name"].text()).name);
    std::optional<kylin::CubeParts> replaced;
    if (const Cube* was = old.find_cube(json["name"].text())) {
      replaced.emplace(
          kylin::CubeParts{was->definition, was->bound(), labels_of(old, kCubeKind, was->name())});
    }
    auto [cube, labels] = kylin::read_cube_descriptor(json, table_finder(old), parts_of(*model),
                                                      replaced ? &*replaced : nullptr);
    const std::string name = cube.name.text;
    commit(old, {.cubes = {std::move(cube)}}, {.force = force}, {.labels = {{{kCubeKind, name}, labels}}});
    return name;
  });
}

void Definitions::clone(const std::string& project, std::string_view kind, const std::string& name,
                        const std::string& new_name) const {
  change(project, [&](const Project& old) {
    stored(old, kind, name);
    check_put(old, kind, new_name, Put::kCreate);
    ProjectDefinition copy;
    if (kind == kModelKind) {
      copy.models.emplace_back(old.find_model(name)->definition).name = {new_name};
    } else {
      copy.cubes.emplace_back(old.cube(name).definition).name = {new_name};
    }
    Labels labels = labels_of(old, kind, name);
    labels.owner.clear();
    commit(old, copy, {}, {.labels = {{{std::string(kind), new_name}, labels}}});
  });
}

void Definitions::drop(const std::string& project, std::string_view kind, const std::string& name) const {
  change(project, [&](const Project& old) {
    if (kind != kModelKind && kind != kViewKind) {
      require(caller_, kind == kTableKind ? Role::kProjectAdmin : Role::kSystemAdmin, old.name());
    }
    std::vector<catalog::Definition> kept = old.stored();
    kept.erase(kept.begin() + (&stored(old, kind, name) - old.stored().data()));
    if (const std::vector<std::string> users = users_of(old, kind, name); !users.empty()) {
      throw UserError(ErrorCode::kConflict, "The {} '{}' is used by {}. Drop or change that first.", kind,
                      name, join(users, ", "));
    }
    std::unique_ptr<Project> next;
    try {
      next = resolve(Project(old.name(), std::move(kept), {}), {}, {}, core_.home());
    } catch (const UserError& error) {
      throw UserError(ErrorCode::kConflict, "The {} '{}' is still used. Without it: {}", kind, name,
                      error.what());
    }
    replace_project(core_.home(), old, *next, {}, {});
  });
}

Reloaded Definitions::reload(const std::string& project, const std::vector<std::string>& tables,
                             bool force) const {
  return change(project, [&](const Project& old) {
    Reloaded reloaded;
    ProjectDefinition written;
    std::ranges::copy_if(tables, std::back_inserter(reloaded.missed),
                         [&](const std::string& name) { return find_kylin_table(old, name) == nullptr; });
    for (const Table& table : old.tables()) {
      const auto names_it = [&](const std::string& name) { return find_kylin_table(old, name) == &table; };
      if (!tables.empty() && std::ranges::none_of(tables, names_it)) {
        continue;
      }
      if (is_reachable(old.source(table))) {
        written.tables.push_back(table.definition);
        reloaded.tables.push_back(table.name());
      } else {
        reloaded.missed.push_back(table.name());
      }
    }
    reloaded.report = commit(old, written, {.force = force}).report;
    return reloaded;
  });
}

void Definitions::label(const std::string& project, std::string_view kind, const std::string& name,
                        const LabelEdit& edit) const {
  const std::shared_ptr<const Project> current = read(project);
  if (kind == kProjectKind) {
    require(caller_, Role::kProjectAdmin, current->name());
  } else {
    stored(*current, kind, name);
  }
  Home& home = core_.home();
  home.catalog().write(
      [&](catalog::Writer& writer) { edit_labels(writer, current->name(), kind, name, home.now(), edit); });
}

}  // namespace cubit::engine
