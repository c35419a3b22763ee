#include "engine/scheduler/projects.hpp"

#include <optional>

#include "catalog/changes.hpp"

namespace cubit::engine {

std::vector<std::shared_ptr<const Project>> Projects::current() {
  const std::scoped_lock lock(mutex_);
  catalog::Changes changes;
  const std::vector<std::string> names = home_.catalog().read([&](catalog::Reader& reader) {
    changes = catalog::read_changes(reader);
    return reader.projects();
  });
  std::map<std::string, Known> known;
  std::vector<std::shared_ptr<const Project>> projects;
  for (const std::string& name : names) {
    Known& one = known[name] = known_[name];
    if (const std::string& mark = changes[{name, ""}]; !one.project || one.mark != mark) {
      one = {mark, load_project(home_, name, one.project)};
    }
    projects.push_back(one.project);
  }
  known_ = std::move(known);
  return projects;
}

void Projects::for_each_cube(const Visit& visit) {
  std::optional<UserError> failure;
  for (const std::shared_ptr<const Project>& project : current()) {
    for (const Cube& cube : project->cubes()) {
      try {
        visit(project, cube);
      } catch (const Outdated&) {  // NOLINT(bugprone-empty-catch): the next round has the new definition.
      } catch (const UserError& error) {
        failure = failure.value_or(error);
      }
    }
  }
  if (failure) {
    throw UserError(*failure);
  }
}

}  // namespace cubit::engine
