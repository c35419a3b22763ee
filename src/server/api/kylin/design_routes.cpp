#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "server/api/kylin/entities.hpp"
#include "server/api/projects/facades.hpp"
#include "server/api/route_groups.hpp"

/// The routes that carry descriptors of models and cubes.
namespace cubit::server::kylin_api {
namespace {

using engine::kCubeKind;
using engine::kModelKind;
using engine::Put;
using engine::Role;

constexpr const char* kModel =
    R"({"name":"star","fact_table":"DEFAULT.SALES","lookups":[{"table":"DEFAULT.SHOPS","alias":"SHOPS",
        "join":{"type":"left","primary_key":["SHOPS.ID"],"foreign_key":["SALES.SHOP_ID"]}}]})";
constexpr const char* kCube =
    R"({"name":"sales_cube","model_name":"star","dimensions":[{"name":"DT","table":"SALES","column":"DT"}],
        "measures":[{"name":"_COUNT_","function":{"expression":"COUNT","parameter":{"type":"constant","value":"1"}}}]})";
constexpr const char* kOutcome =
    R"({"uuid":"6c1f0e52-8a3b-8c1d-8e4f-0123456789ab","successful":true,"message":""})";

Json model_descriptor(const engine::Overview& project, const engine::Model& model) {
  const std::string& name = model.definition.name.text;
  const Labels labels = project.labels(kModelKind, name);
  return entity(uuid_of(kModelKind, project.name(), name), labels.modified,
                kylin::describe_model(project.parts(model), labels));
}

void list_models(Call& call) {
  const std::optional<std::string> wanted = call.query("modelName");
  Json models = Json::array();
  for (const std::string& name : listed_projects(call)) {
    const engine::Overview project = overview_of(call, name);
    for (const engine::Model* model : project.models()) {
      if (!wanted || same_name(model->definition.name.text, *wanted)) {
        models.emplace_back(model_descriptor(project, *model))["project"] = name;
      }
    }
  }
  reply_page(call, std::move(models));
}

void show_model(Call& call) {
  const engine::Overview project = overview_of(call);
  call.reply(model_descriptor(project, project.model(call.path("model"))));
}

/// For a name that it does not know, Kylin sends nothing.
void show_cube_descriptor(Call& call, bool in_array) {
  try {
    const engine::Overview project = overview_of(call, find_project_of_cube(call, call.path("cube")));
    const engine::Cube& cube = project.cube(call.path("cube"));
    const Labels labels = project.labels(kCubeKind, cube.name());
    const Json descriptor = entity(uuid_of("cube descriptor", project.name(), cube.name()), labels.modified,
                                   kylin::describe_cube({cube.definition, cube.bound(), labels}));
    call.reply(in_array ? Json::array({descriptor}) : descriptor);
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::kNotFound) {
      throw;
    }
  }
}

/// Kylin's manual and its server call the project differently. An update may leave it out.
ProjectFinder project_of_request(const std::string& kind, Put put) {
  return [kind, put](Call& call) {
    std::string project = project_in_body({"project", "projectName"})(call);
    const std::string name = text_field(call.body(), kind + "Name").value_or("");
    if (!project.empty() || put == Put::kCreate || name.empty()) {
      return project;
    }
    return kind == kCubeKind ? find_project_of_cube(call, name) : find_project_of_model(call, name);
  };
}

/// Replies with the request and its outcome. `change` gives the object's name.
void reply_outcome(Call& call, const std::string& kind, const std::function<std::string()>& change) {
  Json reply = call.body();
  try {
    const std::string name = change();
    reply["uuid"] = uuid_of(kind, call.project(), name);
    reply["successful"] = true;
    reply["message"] = nullptr;
  } catch (const UserError& error) {
    if (error.code() == ErrorCode::kForbidden || error.code() == ErrorCode::kInvalidArgument) {
      throw;
    }
    reply["successful"] = false;
    reply["message"] = error.what();
  }
  call.reply(reply);
}

void put_descriptor(Call& call, const std::string& kind, Put put) {
  const std::string descriptor = embedded_json(call.body(), kind + "DescData");
  reply_outcome(call, kind, [&] {
    const std::string name = kylin::Json::parse(descriptor)["name"].text();
    const std::string asked = text_field(call.body(), kind + "Name").value_or("");
    if (put == Put::kCreate) {
      checked_new_name(name);
    } else if (!asked.empty() && !same_name(asked, name)) {
      throw UserError(ErrorCode::kConflict, "The {} '{}' cannot be renamed. Clone it instead.", kind, asked);
    }
    const engine::Definitions definitions = definitions_of(call);
    return kind == kCubeKind ? definitions.put_cube(call.project(), descriptor, put, is_forced(call))
                             : definitions.put_model(call.project(), descriptor, put, is_forced(call));
  });
}

/// The name for a copy, which stays in the original's project.
std::string name_of_copy(Call& call, const std::string& kind) {
  const std::string project = text_field(call.body(), "project").value_or("");
  if (!project.empty() && !same_name(project, call.project())) {
    throw UserError(ErrorCode::kInvalidArgument, "A copy stays in the project of its original, '{}'.",
                    call.project());
  }
  return checked_new_name(required_text_field(call.body(), kind + "Name"));
}

void clone_model(Call& call) {
  reply_outcome(call, kModelKind, [&] {
    std::string name = name_of_copy(call, kModelKind);
    definitions_of(call).clone(call.project(), kModelKind, call.path("model"), name);
    return name;
  });
}

void clone_cube(Call& call) {
  const std::string name = name_of_copy(call, kCubeKind);
  definitions_of(call).clone(call.project(), kCubeKind, call.path("cube"), name);
  const engine::Overview project = overview_of(call);
  call.reply(cube_instance(project, project.cube(name)));
}

void add_put_routes(Routes& routes, const std::string& kind) {
  for (const Put put : {Put::kCreate, Put::kUpdate}) {
    routes.add({.method = put == Put::kCreate ? Method::kPost : Method::kPut,
                .pattern = fmt::format("/kylin/api/{}s", kind),
                .permission = needs(Role::kManagement, project_of_request(kind, put)),
                .summary = fmt::format("{} a {} from its descriptor",
                                       put == Put::kCreate ? "Create" : "Change", kind),
                .body = fmt::format(
                    R"({{"project":"shop","{0}Name":"sales","{0}DescData":"...","force":false}})", kind),
                .reply = kOutcome,
                .handler = [kind, put](Call& call) { put_descriptor(call, kind, put); }});
  }
}

void add_model_routes(Routes& routes) {
  routes.begin_group("Kylin: models");
  routes.add({.pattern = "/kylin/api/models",
              .permission = signed_in(),
              .summary = "List the descriptors of models",
              .parameters = {kProjectName, {"modelName", "Only this model"}, kLimit, kOffset},
              .reply = fmt::format("[{}]", kModel),
              .handler = list_models});
  routes.add({.pattern = "/kylin/api/model/{model}",
              .permission = needs(Role::kQuery, project_of_model()),
              .summary = "Show a model's descriptor",
              .parameters = {kWhichProject},
              .reply = kModel,
              .handler = show_model});
  add_put_routes(routes, kModelKind);
  routes.add({.method = Method::kPut,
              .pattern = "/kylin/api/models/{model}/clone",
              .permission = needs(Role::kManagement, project_of_model()),
              .summary = "Copy a model",
              .parameters = {kWhichProject},
              .body = R"({"modelName":"copy","project":"shop"})",
              .reply = kOutcome,
              .handler = clone_model});
  routes.add({.method = Method::kDelete,
              .pattern = "/kylin/api/models/{model}",
              .permission = needs(Role::kManagement, project_of_model()),
              .summary = "Drop a model that no cube or view uses",
              .parameters = {kWhichProject},
              .handler = [](Call& call) {
                definitions_of(call).drop(call.project(), kModelKind, call.path("model"));
              }});
}

}  // namespace

void add_design_routes(Routes& routes) {
  add_model_routes(routes);
  routes.begin_group("Kylin: cubes");
  routes.add({.pattern = "/kylin/api/cube_desc/{cube}",
              .permission = signed_in(),
              .summary = "Show a cube's descriptor, in an array",
              .parameters = {kWhichProject},
              .reply = fmt::format("[{}]", kCube),
              .handler = [](Call& call) { show_cube_descriptor(call, /*in_array=*/true); }});
  routes.add({.pattern = "/kylin/api/cube_desc/{cube}/desc",
              .permission = signed_in(),
              .summary = "Show a cube's descriptor",
              .parameters = {kWhichProject},
              .reply = kCube,
              .handler = [](Call& call) { show_cube_descriptor(call, /*in_array=*/false); }});
  add_put_routes(routes, kCubeKind);
  routes.add({.method = Method::kPut,
              .pattern = "/kylin/api/cubes/{cube}/clone",
              .permission = needs(Role::kManagement, project_of_cube()),
              .summary = "Copy a cube, without its segments",
              .parameters = {kWhichProject},
              .body = R"({"cubeName":"copy","project":"shop"})",
              .reply = kCubeExample,
              .handler = clone_cube});
}

}  // namespace cubit::server::kylin_api
