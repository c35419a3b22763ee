#include "engine/planning/advising.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "advisor/design/names.hpp"
#include "base/text.hpp"
#include "engine/access/caller.hpp"
#include "engine/core.hpp"
#include "engine/definitions/resolve.hpp"
#include "engine/freshness/listings.hpp"
#include "engine/planning/statistics.hpp"
#include "engine/serving/query_service.hpp"

namespace cubit::engine {
namespace {

std::shared_ptr<const Project> project_to_advise(Core& core, const AdviceRequest& request) {
  try {
    if (!request.afresh) {
      return core.project(request.project);
    }
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::kNotFound || request.tables.empty()) {
      throw;
    }
  }
  return std::make_shared<Project>(request.project.empty() || request.afresh ? "default" : request.project,
                                   std::vector<catalog::Definition>(), sql::DatabaseOptions());
}

std::vector<std::string> names_in(const Project& project) {
  std::vector<std::string> names;
  std::ranges::transform(project.stored(), std::back_inserter(names), &catalog::Definition::name);
  return names;
}

/// Sorts out what a request's `tables` stand for.
class NamedTables {
 public:
  NamedTables(const Project& project, const Caller* caller, Control& control)
      : project_(project),
        caller_(caller),
        identifier_(project.database(), control),
        taken_(names_in(project)) {}

  void add(const std::string& given) {
    const Table* known = project_.find_table(given);
    const std::string name = known != nullptr ? known->name() : add_path(given);
    if (std::ranges::count(names, name) == 0) {
      names.push_back(name);
    }
  }

  std::vector<std::string> names;
  std::vector<TableDefinition> added;

 private:
  std::string add_path(const std::string& given) {
    std::error_code unreadable;
    const std::size_t equals = given.find('=');
    const bool may_read = caller_ == nullptr || caller_->is_system_admin();
    const bool exists = may_read && std::filesystem::exists(given, unreadable);
    if (!exists && given.find_first_of("/.*?[=") == std::string::npos) {
      std::vector<std::string> tables;
      std::ranges::transform(project_.tables(), std::back_inserter(tables), &Table::name);
      throw UserError(ErrorCode::kNotFound, "There is no table{} '{}'.{}", may_read ? ", file or folder" : "",
                      given, suggestion(given, tables));
    }
    if (!may_read) {
      throw UserError(ErrorCode::kForbidden,
                      "'{}' is no table of the project, and only a system admin may name a path.", given);
    }
    const bool is_named = !exists && equals > 0 && equals < given.find('/');
    std::string path = is_named ? given.substr(equals + 1) : given;
    path = path.find("://") != std::string::npos
               ? path
               : std::filesystem::absolute(path).lexically_normal().string();
    for (const Table& table : project_.tables()) {
      if (!is_named && table.definition.path.text == path) {
        return table.name();
      }
    }
    if (const auto twin = std::ranges::find(added, path, [](const auto& table) { return table.path.text; });
        twin != added.end() && !is_named) {
      return twin->name.text;
    }
    const std::string wanted = is_named ? given.substr(0, equals) : identifier_.table_for(path);
    if (advisor::claim_name(wanted, taken_) != wanted) {
      throw UserError(ErrorCode::kConflict, "The name '{}' is taken. Give the table another, as in NAME={}.",
                      wanted, path);
    }
    return added.emplace_back(TableDefinition{{wanted}, {path}}).name.text;
  }

  const Project& project_;
  const Caller* caller_;
  advisor::Identifiers identifier_;
  std::vector<std::string> taken_;
};

std::vector<TableDefinition> with_paths_from(const std::string& folder, std::vector<TableDefinition> tables) {
  for (TableDefinition& table : tables) {
    const std::filesystem::path relative = std::filesystem::path(table.path.text).lexically_relative(folder);
    if (!folder.empty() && !relative.empty() && *relative.begin() != "..") {
      table.path.text = relative.string();
    }
  }
  return tables;
}

std::vector<advisor::LoggedQuery> queries_of(Core& core, const AdviceRequest& request, const Project& project,
                                             const Caller* caller) {
  std::vector<advisor::LoggedQuery> queries;
  for (const QueryLog& log : request.logs) {
    std::ranges::move(advisor::read_query_log(log.contents, log.name), std::back_inserter(queries));
  }
  if (request.history || (request.logs.empty() && request.tables.empty())) {
    for (catalog::QueryRecord& record :
         core.queries().history({.project = project.name(), .limit = SIZE_MAX}, caller)) {
      queries.push_back({std::move(record.sql), "history, " + format_time(record.time), record.count});
    }
  }
  queries = advisor::distinct_queries(std::move(queries));
  if (queries.empty() && (request.history || !request.logs.empty())) {
    throw UserError(
        ErrorCode::kInvalidArgument,
        "There is no SELECT in {}. Give SQL, a server's log, or a CSV or JSON export with the text under "
        "'query'.",
        request.logs.empty() ? "the history" : request.logs.front().name);
  }
  return queries;
}

/// Where trial builds spill. Advice makes no home, so without one it is a private temporary folder.
class SpillFolder {
 public:
  explicit SpillFolder(const Home& home) : home_(home) {
    if (home.exists()) {
      return;
    }
    temporary_ = std::filesystem::temp_directory_path() / "cubit-XXXXXX";
    if (::mkdtemp(temporary_.data()) == nullptr) {
      throw UserError(ErrorCode::kIo, "Cannot create {}: {}. Set TMPDIR to another folder.", temporary_,
                      std::generic_category().message(errno));
    }
  }
  SpillFolder(const SpillFolder&) = delete;
  SpillFolder& operator=(const SpillFolder&) = delete;
  ~SpillFolder() {
    if (std::error_code ignored; !temporary_.empty()) {
      std::filesystem::remove_all(temporary_, ignored);
    }
  }

  std::string prefix() const { return temporary_.empty() ? home_.new_spill_path() : temporary_ + "/spill"; }

 private:
  const Home& home_;
  std::string temporary_;
};

advisor::TableRows rows_to_profile(const Listings& listings, const Table& table, Control& control) {
  const std::vector<source::Part>& parts = listings.listing(table).parts;
  advisor::TableRows rows{listings.select(table, control)};
  for (const source::Part& part : parts) {
    rows.bytes += part.bytes;
  }
  rows.first_file = parts.empty() ? "" : parts.front().name;
  rows.is_one_file = table.origin == nullptr && rows.first_file == table.definition.path.text;
  return rows;
}

}  // namespace

advisor::Advice advise(Core& core, const AdviceRequest& request, const Caller* caller, Control& control) {
  const std::shared_ptr<const Project> current = project_to_advise(core, request);
  if (caller != nullptr) {
    caller->require(Role::kManagement, current->name());
    caller->require_no_rules(current->name(), "ask for advice");
  }
  NamedTables named(*current, caller, control);
  for (const std::string& given : request.tables) {
    named.add(given);
  }
  std::vector<advisor::LoggedQuery> queries = queries_of(core, request, *current, caller);
  Home& home = core.home();
  const std::shared_ptr<const Project> project = resolve(*current, {.tables = named.added}, {}, home);
  const Listings listings(home, project);
  const SpillFolder spills(home);
  std::deque<Listings> drafts;  // They keep the surveys' projects alive.
  advisor::Setting setting{
      .database = project->database(),
      .rows_of =
          [&](const std::string& table) {
            return rows_to_profile(listings, *project->find_table(table), control);
          },
      .survey =
          [&](const ModelDefinition& model, const CubeDefinition& cube) {
            const Listings& drafted =
                drafts.emplace_back(home, resolve(*project, {.models = {model}, .cubes = {cube}}, {}, home));
            const Cube& draft = drafted.project().cube(cube.name.text);
            return advisor::survey_source(drafted.project().database(), draft.bound(),
                                          source_tables(home, drafted, draft, control),
                                          {home.memory_bytes(), home.files(), spills.prefix(), control});
          },
      .control = control,
      .project = same_name(project->name(), "default") ? "" : project->name(),
      .new_tables = with_paths_from(request.yaml_folder, named.added),
      .taken_names = names_in(*project),
      .budget = request.budget};
  std::ranges::transform(project->tables(), std::back_inserter(setting.tables), &Table::name);
  for (const Cube& cube : project->cubes()) {
    setting.cubes.push_back(&cube.bound());
  }
  if (setting.tables.empty()) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "The project has no tables. Name a file or a folder as one.");
  }
  return queries.empty()
             ? advisor::advise_from_tables(setting, named.names.empty() ? setting.tables : named.names)
             : advisor::advise_from_queries(setting, std::move(queries));
}

}  // namespace cubit::engine
