#include "server/api/openapi.hpp"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "base/version.hpp"
#include "server/api/credentials.hpp"

namespace cubit::server {
namespace {

Json schema_of(const Json& example) {
  if (example.is_object()) {
    Json properties = Json::object();
    for (const auto& [name, value] : example.items()) {
      properties[name] = schema_of(value);
    }
    return {{"type", "object"}, {"properties", std::move(properties)}};
  }
  if (example.is_array()) {
    const bool uniform = !example.empty() &&
                         std::all_of(example.begin(), example.end(),
                                     [&](const Json& item) { return item.type() == example.front().type(); });
    return {{"type", "array"}, {"items", uniform ? schema_of(example.front()) : Json::object()}};
  }
  if (example.is_number_integer()) {
    return {{"type", "integer"}, {"format", "int64"}};
  }
  return example.is_null() ? Json::object() : Json{{"type", example.type_name()}};
}

/// From an example or a media type, as a Route gives them.
Json content_of(const std::string& given, const Route& route) {
  if (std::isalpha(static_cast<unsigned char>(given.front())) != 0) {
    return {{given, {{"schema", {{"type", "string"}}}}}};
  }
  const Json example = parse_json(given, "An example of " + route.pattern);
  return {{"application/json", {{"schema", schema_of(example)}, {"example", example}}}};
}

std::string description_of(const Permission& permission) {
  switch (permission.kind) {
    case Permission::Kind::kAnyone:
      return "Open to anyone.";
    case Permission::Kind::kSignedIn:
      return "For any user, within their roles.";
    case Permission::Kind::kProjectRole:
      return fmt::format("Needs the role `{}` in the project, or a higher one.", name_of(permission.role));
    default:
      return "For system admins.";
  }
}

Json parameters_of(const Routes::Entry& entry) {
  Json parameters = Json::array();
  for (const std::string& segment : entry.segments) {
    if (segment.starts_with('{')) {
      parameters.push_back({{"name", segment.substr(1, segment.size() - 2)},
                            {"in", "path"},
                            {"required", true},
                            {"schema", {{"type", "string"}}}});
    }
  }
  for (const QueryParameter& parameter : entry.route.parameters) {
    parameters.push_back({{"name", parameter.name},
                          {"in", "query"},
                          {"description", parameter.description},
                          {"schema", {{"type", parameter.type}}}});
  }
  return parameters;
}

/// "put_kylin_api_cubes_by_cube_build".
std::string identifier_of(const Routes::Entry& entry) {
  std::string identifier = lower_case(name_of(entry.route.method));
  for (const std::string& segment : entry.segments) {
    identifier += segment.starts_with('{') ? "_by_" + segment.substr(1, segment.size() - 2) : '_' + segment;
  }
  return identifier;
}

Json operation_of(const Routes::Entry& entry) {
  const Route& route = entry.route;
  const bool kylins = entry.segments.front() == "kylin";
  Json operation = {{"operationId", identifier_of(entry)},
                    {"tags", Json::array({kylins ? "Kylin: " + entry.group : entry.group})},
                    {"summary", route.summary},
                    {"description", description_of(route.permission)},
                    {"parameters", parameters_of(entry)}};
  if (route.permission.kind == Permission::Kind::kAnyone) {
    operation["security"] = Json::array();
  }
  if (!route.body.empty()) {
    operation["requestBody"]["content"] = content_of(route.body, route);
  }
  Json success = {{"description", "Done."}};
  if (!route.reply.empty()) {
    success["content"] = content_of(route.reply, route);
  }
  operation["responses"] = {
      {kylins ? "200" : "2XX", std::move(success)},
      {"default", {{"$ref", kylins ? "#/components/responses/KylinError" : "#/components/responses/Error"}}}};
  return operation;
}

Json components() {
  const auto error = [](const char* example) {
    return Json{{"description", "A refusal or a failure."}, {"content", content_of(example, {})}};
  };
  return {
      {"securitySchemes",
       {{"password", {{"type", "http"}, {"scheme", "basic"}}},
        {"token", {{"type", "http"}, {"scheme", "bearer"}}},
        {"session", {{"type", "apiKey"}, {"in", "cookie"}, {"name", kSessionCookie}}}}},
      {"responses",
       {{"Error", error(R"({"code":"not_found","message":"..."})")},
        {"KylinError",
         error(R"({"code":"999","data":null,"msg":"...","exception":"...","stacktrace":"","url":"..."})")}}}};
}

}  // namespace

Json describe_api(const Routes& routes) {
  Json paths = Json::object();
  for (const Routes::Entry& entry : routes.entries()) {
    paths[entry.route.pattern][lower_case(name_of(entry.route.method))] = operation_of(entry);
  }
  return {{"openapi", "3.0.3"},
          {"info",
           {{"title", "cubit"},
            {"version", version()},
            {"description", "cubit's own routes are under /api, and Apache Kylin's under /kylin/api."}}},
          {"security", Json::parse(R"([{"password":[]},{"token":[]},{"session":[]}])")},
          {"paths", std::move(paths)},
          {"components", components()}};
}

}  // namespace cubit::server
