#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "engine/access/caller.hpp"
#include "server/api/call.hpp"

namespace cubit::server {

using http::Method;

/// Gives the name of the project that a request is about, or throws UserError. Empty means the caller's only
/// project.
using ProjectFinder = std::function<std::string(Call&)>;

/// A project named by the pattern's {name}, by a parameter of the query string, or by the first of these
/// members that the body has.
ProjectFinder project_in_path(std::string name = "project");
ProjectFinder project_in_query(std::string name = "project");
ProjectFinder project_in_body(std::vector<std::string> names = {"project"});

/// The project of the cube, model or job that the pattern's {name} names; kNotFound if the caller sees none.
/// Where several of the caller's projects have the name, the query string's `project` must choose.
ProjectFinder project_of_cube(std::string name = "cube");
ProjectFinder project_of_model(std::string name = "model");
ProjectFinder project_of_job(std::string name = "job");

/// The same, for finders that take the name from elsewhere.
std::string find_project_of_cube(Call& call, const std::string& cube);
std::string find_project_of_model(Call& call, const std::string& model);
std::string find_project_of_job(Call& call, std::int64_t job);

/// The projects in which `caller` has at least `role`.
std::vector<std::string> projects_of(Call& call, const engine::Caller& caller,
                                     engine::Role role = engine::Role::kQuery);

/// Who may use a route. The dispatcher checks it before the handler runs.
struct Permission {
  enum class Kind : std::uint8_t { kAnyone, kSignedIn, kProjectRole, kSystemAdmin };

  Kind kind = Kind::kSystemAdmin;
  engine::Role role{};
  ProjectFinder project;
};

/// Credentials are optional, but wrong ones are refused.
inline Permission anyone() { return {.kind = Permission::Kind::kAnyone}; }

/// For what is the caller's own, and for listings, which the handler cuts down to what the caller may see.
inline Permission signed_in() { return {.kind = Permission::Kind::kSignedIn}; }

inline Permission needs(engine::Role role, ProjectFinder project) {
  return {.kind = Permission::Kind::kProjectRole, .role = role, .project = std::move(project)};
}

inline Permission system_admin(ProjectFinder project = {}) { return {.project = std::move(project)}; }

/// A parameter of the query string. Those of the path are taken from the pattern.
struct QueryParameter {
  std::string name;
  std::string description;
  std::string type = "string";  ///< Or "integer" or "boolean".
};

/// Kylin answers 500 to every refusal of some calls, and its clients show the message only then.
enum class KylinRefusals : std::uint8_t { kByCode, kAlways500 };

struct Route {
  Method method = Method::kGet;

  /// "/kylin/api/cubes/{cube}/build". Of two that match, the one with the earlier fixed part wins.
  std::string pattern;
  Permission permission;
  std::string summary;
  std::vector<QueryParameter> parameters;

  /// Examples in JSON, from which the OpenAPI description takes its schemas; or, for what is not JSON, the
  /// media type ("text/csv"); or empty for none.
  std::string body;
  std::string reply;

  KylinRefusals refusals = KylinRefusals::kByCode;

  /// Runs on many threads at once. A GET must change nothing: other sites can make a browser send one.
  std::function<void(Call&)> handler;
};

/// The route table. Each file of routes has one `add_*_routes`, listed in route_groups.hpp.
class Routes {
 public:
  /// Titles the routes added from now on, in the OpenAPI description: "Cubes".
  void begin_group(std::string title) { group_ = std::move(title); }
  void add(Route route);

  struct Entry {
    Route route;
    std::string group;
    std::vector<std::string> segments;  ///< Of the pattern.
  };
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::string group_;
  std::vector<Entry> entries_;
};

}  // namespace cubit::server
