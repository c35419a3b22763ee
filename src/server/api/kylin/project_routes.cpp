#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "engine/definitions/definitions.hpp"
#include "engine/engine.hpp"
#include "server/api/kylin/entities.hpp"
#include "server/api/projects/facades.hpp"
#include "server/api/projects/shapes.hpp"
#include "server/api/route_groups.hpp"

namespace cubit::server::kylin_api {
namespace {

constexpr const char* kRequest = R"({"projectDescData":"{\"name\":\"shop\",\"description\":\"Sales\"}"})";
constexpr const char* kProject =
    R"({"uuid":"6c1f0e52-8a3b-8c1d-8e4f-0123456789ab","name":"shop","description":"Sales","status":"ENABLED",
        "tables":["DEFAULT.SALES"],"models":["star"],"realizations":[{"type":"CUBE","realization":"sales_cube"}]})";

Json project_instance(const engine::Overview& project) {
  Json tables = Json::array();
  for (const engine::Relation& table : project.tables()) {
    tables.push_back(table.schema + '.' + table.local_name);
  }
  Json models = Json::array();
  for (const engine::Model* model : project.models()) {
    models.push_back(model->definition.name.text);
  }
  Json cubes = Json::array();
  for (const engine::Cube* cube : project.cubes()) {
    cubes.push_back({{"type", "CUBE"}, {"realization", cube->name()}});
  }
  const Labels labels = project.labels(engine::kProjectKind, "");
  return entity(uuid_of(engine::kProjectKind, project.name()), labels.modified,
                {{"name", project.name()},
                 {"description", labels.description},
                 {"owner", labels.owner},
                 {"status", "ENABLED"},
                 {"create_time_utc", labels.created},
                 {"tables", std::move(tables)},
                 {"models", std::move(models)},
                 {"realizations", std::move(cubes)},
                 {"ext_filters", Json::array()},
                 {"override_kylin_properties", Json::object()}});
}

Json descriptor_in(Call& call) {
  return parse_json(embedded_json(call.body(), "projectDescData"), "'projectDescData'");
}

void list_projects(Call& call) {
  Json projects = Json::array();
  for (const std::string& name : projects_of(call, call.caller(), engine::Role::kQuery)) {
    projects.push_back(project_instance(overview_of(call, name)));
  }
  call.response().never_compress();  // Kylin's ODBC driver cannot read it otherwise.
  reply_page(call, std::move(projects));
}

void create_project(Call& call) {
  const Json descriptor = descriptor_in(call);
  const std::string name = required_text_field(descriptor, "name");
  definitions_of(call).create_project(checked_new_name(name), Dialect::kKylin,
                                      text_field(descriptor, "description").value_or(""));
  call.reply(project_instance(overview_of(call, name)));
}

std::string updated_project(Call& call) {
  const std::string former = text_field(call.body(), "formerProjectName").value_or("");
  return former.empty() ? required_text_field(descriptor_in(call), "name") : former;
}

void update_project(Call& call) {
  const Json descriptor = descriptor_in(call);
  if (!same_name(text_field(descriptor, "name").value_or(call.project()), call.project())) {
    throw UserError(ErrorCode::kInvalidArgument, "A project cannot be renamed. Keep the name '{}'.",
                    call.project());
  }
  const std::string description = text_field(descriptor, "description").value_or("");
  definitions_of(call).label(call.project(), engine::kProjectKind, "",
                             [&](Labels& labels) { labels.description = description; });
  call.reply(project_instance(overview_of(call)));
}

}  // namespace

void add_project_routes(Routes& routes) {
  routes.begin_group("Kylin: projects");
  for (const char* pattern : {"/kylin/api/projects", "/kylin/api/projects/readable"}) {
    routes.add({.pattern = pattern,
                .permission = signed_in(),
                .summary = "List the projects in which you have a role",
                .parameters = {kLimit, kOffset},
                .reply = fmt::format("[{}]", kProject),
                .handler = list_projects});
  }
  routes.add({.method = Method::kPost,
              .pattern = "/kylin/api/projects",
              .permission = system_admin(),
              .summary = "Create an empty project, in Kylin's dialect",
              .body = kRequest,
              .reply = kProject,
              .handler = create_project});
  routes.add({.method = Method::kPut,
              .pattern = "/kylin/api/projects",
              .permission = needs(engine::Role::kProjectAdmin, updated_project),
              .summary = "Change a project's description",
              .body = kRequest,
              .reply = kProject,
              .handler = update_project});
  routes.add({.method = Method::kDelete,
              .pattern = "/kylin/api/projects/{project}",
              .permission = system_admin(project_in_path()),
              .summary = "Drop a project",
              .parameters = {kForce},
              .handler = native::drop_project});
}

}  // namespace cubit::server::kylin_api
