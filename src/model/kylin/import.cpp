#include "model/kylin/import.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/text.hpp"
#include "model/dialect.hpp"
#include "model/kylin/cubes.hpp"
#include "model/kylin/settings.hpp"
#include "model/kylin/streams.hpp"
#include "model/kylin/tables.hpp"

namespace cubit::kylin {
namespace {

namespace fs = std::filesystem;

/// By name, in upper case.
using Files = std::map<std::string, Json>;
using Names = std::set<std::string>;

struct Backup {
  Files projects;
  Files models;
  Files designs;
  Files instances;
  Files topics;

  std::map<std::string, Files> tables;  ///< By the project that owns them, in lower case; "" if shared.
  std::vector<Note> unreadable;
};

/// What goes into one project.
struct Contents {
  std::string name;
  Json project;
  Names tables;
  Names models;
  std::vector<CubeFiles> cubes;
  std::vector<std::string> hybrids;
};

/// Calls `take(path, contents)` for each JSON file of a folder, in order of name.
template <class Take>
void read_folder(const fs::path& folder, std::vector<Note>& unreadable, Take&& take) {
  std::error_code ignored;
  const std::set<fs::path> paths(fs::directory_iterator(folder, ignored), {});
  for (const fs::path& path : paths) {
    if (lower_case(path.extension().string()) != ".json" || path.filename().string().starts_with('.')) {
      continue;
    }
    try {
      const Json file = Json::read_file(path.string());
      const std::string name = file["name"].text();
      if (name.empty() || std::ranges::any_of(name, [](unsigned char letter) { return letter < ' '; })) {
        throw fault("It has no 'name', or one with control characters.");
      }
      take(path, file);
    } catch (const UserError& error) {
      unreadable.push_back(
          {"file " + (folder.filename() / path.filename()).string(), Note::Kind::kRefused, error.what()});
    }
  }
}

void add_file(Files& files, const std::string& name, const Json& file) {
  if (!files.emplace(name, file).second) {
    throw fault("Another file also defines {}.", name);
  }
}

Backup read_files(const fs::path& folder) {
  Backup backup;
  for (const auto& [name, files] : {std::pair{"project", &backup.projects},
                                    {"model_desc", &backup.models},
                                    {"cube_desc", &backup.designs},
                                    {"cube", &backup.instances},
                                    {"kafka", &backup.topics}}) {
    read_folder(folder / name, backup.unreadable,
                [&, &into = *files](const fs::path& /*path*/, const Json& file) {
                  add_file(into, file["name"].name(), file);
                });
  }
  read_folder(folder / "table", backup.unreadable, [&](const fs::path& path, const Json& file) {
    const std::string stem = path.stem().string();
    const std::size_t mark = stem.find("--");
    add_file(backup.tables[mark == std::string::npos ? "" : lower_case(stem.substr(mark + 2))],
             table_name(file), file);
  });
  if (backup.tables.empty() && backup.models.empty() && backup.designs.empty()) {
    throw UserError(
        ErrorCode::kInvalidArgument,
        "{} is not a backup of Kylin's metadata: it has no readable JSON in table/, model_desc/ or "
        "cube_desc/. Name such a folder, or a YAML file.{}",
        folder.string(),
        backup.unreadable.empty()
            ? ""
            : fmt::format(" ({}: {})", backup.unreadable[0].object, backup.unreadable[0].text));
  }
  return backup;
}

/// What `read` gives, or nothing if the file is at fault. That is reported when the object itself is read.
template <class Read>
auto leniently(Read&& read) -> decltype(read()) {
  try {
    return read();
  } catch (const UserError&) {
    return {};
  }
}

Json find_file(const Files& files, const std::string& name) {
  const auto found = files.find(name);
  return found == files.end() ? Json() : found->second;
}

/// One for each instance, and one for each design that has no instance.
std::vector<CubeFiles> all_cubes(const Backup& backup) {
  std::vector<CubeFiles> cubes;
  Files unused = backup.designs;
  for (const auto& [name, instance] : backup.instances) {
    std::string design = leniently([&, &file = instance] { return file["descriptor"].name(); });
    design = design.empty() ? name : design;
    cubes.push_back({instance["name"].text(), find_file(backup.designs, design), instance});
    unused.erase(design);
  }
  for (const auto& [name, design] : unused) {
    if (!backup.instances.contains(name)) {
      cubes.push_back({design["name"].text(), design});
    }
  }
  return cubes;
}

std::string model_of(const CubeFiles& cube) {
  return leniently([&] { return cube.design["model_name"].name(); });
}

Contents listed_contents(const Json& project, std::vector<CubeFiles>& unclaimed) {
  Contents contents{project["name"].text(), project};
  for (const Json& table : project["tables"].items()) {
    contents.tables.insert(with_database(table.name()));
  }
  for (const Json& model : project["models"].items()) {
    contents.models.insert(model.name());
  }
  for (const Json& realization : project["realizations"].items()) {
    const std::string name = realization["realization"].text();
    const auto cube =
        std::ranges::find_if(unclaimed, [&](const CubeFiles& one) { return same_name(one.name, name); });
    if (realization["type"].name() == "HYBRID") {
      contents.hybrids.push_back(name);
    } else if (cube == unclaimed.end()) {
      contents.cubes.push_back({name});
    } else {
      contents.models.insert(model_of(*cube));
      contents.cubes.push_back(std::move(*cube));
      unclaimed.erase(cube);
    }
  }
  return contents;
}

/// The projects of the backup and, last, one called `other` for whatever is in none of them.
std::vector<Contents> sort_into_projects(Backup& backup, const std::string& other) {
  std::vector<CubeFiles> unclaimed = all_cubes(backup);
  std::vector<Contents> projects;
  for (const auto& [name, project] : backup.projects) {
    try {
      projects.push_back(listed_contents(project, unclaimed));
    } catch (const UserError& error) {
      throw fault("Cannot read project {}: {}", project["name"].text(), error.what());
    }
  }
  const bool has_projects = !projects.empty();
  const auto project_of = [&](const std::string& model) -> Contents& {
    auto found =
        std::ranges::find_if(projects, [&](const Contents& one) { return one.models.contains(model); });
    if (found == projects.end()) {
      found = std::ranges::find_if(projects, [&](const Contents& one) { return same_name(one.name, other); });
    }
    return found != projects.end() ? *found : projects.emplace_back(Contents{other});
  };
  for (const auto& [name, model] : backup.models) {
    project_of(name).models.insert(name);
  }
  for (CubeFiles& cube : unclaimed) {
    project_of(model_of(cube)).cubes.push_back(std::move(cube));
  }
  if (!has_projects) {
    Contents& only = project_of({});
    for (auto& [owner, tables] : std::map(backup.tables)) {
      backup.tables[""].merge(tables);
    }
    for (const auto& [name, table] : backup.tables[""]) {
      only.tables.insert(name);
    }
  }
  return projects;
}

/// Reads the objects of one project. One that is at fault is refused, and so are those that need it.
class ProjectReader {
 public:
  ProjectReader(Backup& backup, Contents contents, std::string data)
      : backup_(backup), contents_(std::move(contents)), data_(std::move(data)) {}

  ImportedProject read() && {
    project_.definition = {.name = Text{contents_.name}, .dialect = Dialect::kKylin};
    project_.labels[{"project", ""}] = leniently([&] { return labels_of(contents_.project); });
    read_tables();
    for (const std::string& name : contents_.models) {
      if (const Json model = find_file(backup_.models, name); !model.empty()) {
        read_model(name, model);
      }
    }
    for (CubeFiles& cube : contents_.cubes) {
      cube.project = contents_.project;
      try {
        project_.definition.cubes.push_back(read_cube(cube, find_model(cube), notes("cube " + cube.name),
                                                      project_.labels[{"cube", cube.name}]));
        read_job_settings(cube.project, cube.design, notes("cube " + cube.name),
                          project_.definition.cubes.back());
        for (TableDefinition& table : project_.definition.tables) {
          if (table.source && table.name.text == find_model(cube).definition().fact.text) {
            read_start_offsets(cube.design, notes("cube " + cube.name), table);
          }
        }
      } catch (const UserError& error) {
        project_.refuse_cube(cube.name, error.what());
      }
    }
    for (const std::string& name : contents_.hybrids) {
      notes("hybrid " + name).add(Note::Kind::kIgnored, "A query goes to whichever cube can answer it.");
    }
    return std::move(project_);
  }

 private:
  Notes notes(std::string object) { return {project_.notes, std::move(object)}; }

  void read_tables() {
    const Files& owned = backup_.tables[lower_case(contents_.name)];
    for (const std::string& model : contents_.models) {
      const auto used = leniently([&] { return tables_of(find_file(backup_.models, model)); });
      contents_.tables.insert(used.begin(), used.end());
    }
    Files tables = owned;
    for (const auto& [name, table] : backup_.tables[""]) {
      if (contents_.tables.contains(name)) {
        tables.emplace(name, table);
      }
    }
    for (const auto& [name, table] : tables) {
      try {
        if (table["source_type"].number() == 1) {
          add_streaming_table(table, find_file(backup_.topics, name), notes("table " + name),
                              project_.definition);
          continue;
        }
        project_.definition.tables.push_back(read_table(table, data_, notes("table " + name)));
        if (const std::int64_t type = table["source_type"].number(); type == 8 || type == 16) {
          project_.database_tables.push_back(project_.definition.tables.back().name.text);
        }
      } catch (const UserError& error) {
        project_.refuse_table(name, error.what());
      }
    }
  }

  void read_model(const std::string& key, const Json& file) {
    const std::string name = file["name"].text();
    try {
      Model model(
          file, [this](const std::string& table) { return find_table(table); }, notes("model " + name));
      project_.labels[{"model", name}] = labels_of(file);
      project_.definition.models.push_back(model.definition());
      models_.emplace(key, std::move(model));
    } catch (const UserError& error) {
      project_.refuse_model(name, error.what());
    }
  }

  /// The fault of needing an object that is not there.
  UserError missing(const std::string& object) const {
    const auto refusal = std::ranges::find_if(
        project_.notes, [&](const Note& note) { return same_name(note.object, object); });
    return refusal == project_.notes.end() ? fault("Its {} is not in the backup.", object)
                                           : fault("Its {} was refused. {}", object, refusal->text);
  }

  const TableDefinition& find_table(const std::string& name) const {
    const auto& tables = project_.definition.tables;
    const auto found =
        std::ranges::find_if(tables, [&](const TableDefinition& one) { return one.name.text == name; });
    if (found == tables.end()) {
      throw missing("table " + name);
    }
    return *found;
  }

  const Model& find_model(const CubeFiles& cube) const {
    if (cube.design.empty()) {
      throw fault("It has no readable file in cube_desc/.");
    }
    const auto found = models_.find(cube.design["model_name"].name());
    if (found == models_.end()) {
      throw missing("model " + cube.design["model_name"].text());
    }
    return found->second;
  }

  Backup& backup_;
  Contents contents_;
  std::string data_;
  ImportedProject project_;
  std::map<std::string, Model> models_;
};

/// `choice` is "ENCODING", which yields to any other, or "TABLE=ENCODING".
void set_encoding(std::vector<ImportedProject>& projects, const std::string& choice) {
  const std::size_t sign = choice.rfind('=');
  const std::string wanted = sign == std::string::npos ? "" : choice.substr(0, sign);
  const Text encoding{choice.substr(sign + 1)};
  std::vector<std::string> names;
  bool found = wanted.empty();
  for (ImportedProject& project : projects) {
    for (TableDefinition& table : project.definition.tables) {
      names.push_back(table.name.text);
      if (table.source) {
        continue;
      }
      if (wanted.empty()) {
        table.options.emplace("encoding", encoding);
      } else if (same_name(table.name.text, wanted) || same_name(without_schema(table.name.text), wanted)) {
        table.options["encoding"] = encoding;
        found = true;
      }
    }
  }
  if (!found) {
    throw UserError(ErrorCode::kInvalidArgument, "--encoding names '{}', but the backup has no such table.{}",
                    wanted, suggestion(wanted, names));
  }
}

std::string data_folder(const ImportOptions& options) {
  std::error_code ignored;
  if (!options.data.empty() && !fs::is_directory(options.data, ignored)) {
    throw UserError(ErrorCode::kNotFound, "--data names {}, which is not a folder.", options.data);
  }
  return fs::weakly_canonical(
      fs::absolute(options.data.empty() ? fs::path(options.folder) / "data" : fs::path(options.data)),
      ignored);
}

}  // namespace

std::vector<ImportedProject> read_backup(const ImportOptions& options) {
  const std::string data = data_folder(options);
  Backup backup = read_files(options.folder);
  std::vector<Contents> all =
      sort_into_projects(backup, options.project.empty() ? "default" : options.project);
  if (!options.project.empty()) {
    std::vector<std::string> names;
    std::ranges::transform(all, std::back_inserter(names), &Contents::name);
    std::erase_if(all, [&](const Contents& contents) { return !same_name(contents.name, options.project); });
    if (all.empty()) {
      throw UserError(ErrorCode::kInvalidArgument,
                      "The backup holds {}, but --project says '{}'. Name one of those, or leave it out.",
                      join(names, ", "), options.project);
    }
  }
  std::vector<ImportedProject> projects;
  projects.reserve(all.size());
  for (Contents& contents : all) {
    projects.push_back(ProjectReader(backup, std::move(contents), data).read());
  }
  std::ranges::move(backup.unreadable, std::back_inserter(projects.front().notes));
  for (const std::string& choice : options.encodings) {
    set_encoding(projects, choice);
  }
  return projects;
}

}  // namespace cubit::kylin
