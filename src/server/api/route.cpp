#include "server/api/route.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "engine/core.hpp"
#include "engine/engine.hpp"
#include "engine/serving/snapshots.hpp"
#include "server/http/syntax.hpp"

namespace cubit::server {
namespace {

catalog::Catalog& metastore_of(Call& call) { return call.engine().core().home().catalog(); }

/// The one of the caller's projects for which `has` is true.
template <class Has>
std::string project_with(Call& call, std::string_view kind, const std::string& name, Has&& has) {
  const std::optional<std::string> chosen = call.query("project");
  std::vector<std::string> found = metastore_of(call).read([&](catalog::Reader& reader) {
    std::vector<std::string> projects = reader.projects();
    std::erase_if(projects, [&](const std::string& project) {
      return (chosen && !same_name(project, *chosen)) || !has(reader, project);
    });
    return projects;
  });
  if (found.empty()) {
    throw UserError(ErrorCode::kNotFound, "Cannot find {} '{}'.", kind, name);
  }
  std::erase_if(found,
                [&](const auto& project) { return !call.caller().may(engine::Role::kQuery, project); });
  if (found.empty()) {
    throw UserError(ErrorCode::kForbidden,
                    "You have no role in the project of {} '{}'. Ask its admin for one.", kind, name);
  }
  if (found.size() > 1) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "Several projects have a {} '{}' ({}). Choose one with ?project=NAME.", kind, name,
                    join(found, ", "));
  }
  return found.front();
}

}  // namespace

void Routes::add(Route route) {
  ensure(route.handler && !route.summary.empty(), "a route needs a handler and a summary");
  ensure(route.permission.kind != Permission::Kind::kProjectRole || route.permission.project,
         "a route that needs a role must find its project");
  const std::vector<std::string_view> parts = http::items_of(route.pattern, '/');
  std::vector<std::string> segments(parts.begin(), parts.end());
  entries_.push_back({std::move(route), group_, std::move(segments)});
}

std::vector<std::string> projects_of(Call& call, const engine::Caller& caller, engine::Role role) {
  auto projects = call.engine().core().snapshots().project_names();
  std::erase_if(projects, [&](const std::string& project) { return !caller.may(role, project); });
  return projects;
}

std::string find_project_of_cube(Call& call, const std::string& cube) {
  return project_with(call, "cube", cube, [&](catalog::Reader& reader, const std::string& project) {
    return reader.cube_version({project, lower_case(cube)}).has_value();
  });
}

std::string find_project_of_model(Call& call, const std::string& model) {
  return project_with(call, "model", model, [&](catalog::Reader& reader, const std::string& project) {
    return std::ranges::any_of(reader.definitions(project), [&](const catalog::Definition& definition) {
      return definition.kind == engine::kModelKind && same_name(definition.name, model);
    });
  });
}

std::string find_project_of_job(Call& call, std::int64_t job) {
  const auto found = metastore_of(call).read([&](catalog::Reader& reader) { return reader.job(job); });
  return project_with(call, "job", std::to_string(job), [&](catalog::Reader&, const std::string& project) {
    return found && same_name(found->project, project);
  });
}

ProjectFinder project_in_path(std::string name) {
  return [name = std::move(name)](Call& call) { return call.path(name); };
}

ProjectFinder project_in_query(std::string name) {
  return [name = std::move(name)](Call& call) { return call.query(name).value_or(""); };
}

ProjectFinder project_in_body(std::vector<std::string> names) {
  return [names = std::move(names)](Call& call) {
    for (const std::string& name : names) {
      if (std::string project = text_field(call.body(), name).value_or(""); !project.empty()) {
        return project;
      }
    }
    return std::string();
  };
}

ProjectFinder project_of_cube(std::string name) {
  return [name = std::move(name)](Call& call) { return find_project_of_cube(call, call.path(name)); };
}

ProjectFinder project_of_model(std::string name) {
  return [name = std::move(name)](Call& call) { return find_project_of_model(call, call.path(name)); };
}

ProjectFinder project_of_job(std::string name) {
  return [name = std::move(name)](Call& call) {
    return find_project_of_job(call, integer_in(call.path(name), name));
  };
}

}  // namespace cubit::server
