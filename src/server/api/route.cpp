#include "server/api/route.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "engine/access/visibility.hpp"
#include "engine/core.hpp"
#include "engine/engine.hpp"
#include "engine/serving/snapshots.hpp"
#include "server/http/syntax.hpp"

namespace cubit::server {
namespace {

catalog::Catalog& metastore_of(Call& call) { return call.engine().core().home().catalog(); }

/// The one of the caller's projects for which `has` is true, and `sees` too if rules apply there. What they
/// may not see is refused in the same words as what does not exist.
template <class Has, class Sees>
std::string project_with(Call& call, std::string_view kind, const std::string& name, Has&& has, Sees&& sees) {
  const std::optional<std::string> chosen = call.query("project");
  std::vector<std::string> found = metastore_of(call).read([&](catalog::Reader& reader) {
    std::vector<std::string> projects = reader.projects();
    std::erase_if(projects, [&](const std::string& project) {
      return (chosen && !same_name(project, *chosen)) || !call.caller().may(engine::Role::kQuery, project) ||
             !has(reader, project);
    });
    return projects;
  });
  std::erase_if(found, [&](const std::string& project) {
    return call.caller().has_rules(project) && !sees(*call.engine().core().project(project));
  });
  if (found.empty()) {
    throw UserError(ErrorCode::kNotFound, "Cannot find {} '{}'.", kind, name);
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
  const auto has = [&](catalog::Reader& reader, const std::string& project) {
    return reader.cube_version({project, lower_case(cube)}).has_value();
  };
  return project_with(call, "cube", cube, has, [&](const engine::Project& project) {
    return engine::sees_cube_named(project, &call.caller(), cube);
  });
}

std::string find_project_of_model(Call& call, const std::string& model) {
  const auto has = [&](catalog::Reader& reader, const std::string& project) {
    return std::ranges::any_of(reader.definitions(project), [&](const catalog::Definition& definition) {
      return definition.kind == engine::kModelKind && same_name(definition.name, model);
    });
  };
  return project_with(call, "model", model, has, [&](const engine::Project& project) {
    const engine::Model* found = project.find_model(model);
    return found != nullptr && engine::sees_model(project, &call.caller(), *found);
  });
}

std::string find_project_of_job(Call& call, std::int64_t job) {
  const auto found = metastore_of(call).read([&](catalog::Reader& reader) { return reader.job(job); });
  const auto has = [&](catalog::Reader&, const std::string& project) {
    return found && same_name(found->project, project);
  };
  return project_with(call, "job", std::to_string(job), has, [&](const engine::Project& project) {
    return engine::sees_cube_named(project, &call.caller(), found.value().cube);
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
