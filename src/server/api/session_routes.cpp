#include <nlohmann/json.hpp>

#include "server/api/credentials.hpp"
#include "server/api/route_groups.hpp"

namespace cubit::server {
namespace {

void set_cookie(Call& call, std::string_view value, std::string_view lifetime = {}) {
  call.response().add_header(
      "Set-Cookie", fmt::format("{}={}; Path=/; HttpOnly; SameSite=Strict{}{}", kSessionCookie, value,
                                call.request().encrypted ? "; Secure" : "", lifetime));
}

void open_session(Call& call, const engine::CallerPtr& caller) {
  set_cookie(call, call.services().access->open_session(caller));
}

void sign_out(Call& call) {
  if (const auto session = call.request().cookie(kSessionCookie)) {
    call.services().access->close_session(*session);
  }
  set_cookie(call, "", "; Max-Age=0");
}

void authenticate_for_kylin(Call& call) {
  if (!call.signed_in()) {
    call.reply(Json::object());
    return;
  }
  // Kylin's JDBC driver signs in for each connection, and sends the password with every request anyway.
  if (!call.request().header("Authorization").empty() &&
      call.request().header("User-Agent") != "KylinJDBCDriver") {
    open_session(call, call.shared_caller());
  }
  std::vector<std::string> names = call.caller().groups();
  for (const char* implied : {"ROLE_ADMIN", "ALL_USERS"}) {
    std::erase(names, implied);
  }
  if (call.caller().is_system_admin()) {
    names.insert(names.begin(), "ROLE_ADMIN");
  }
  names.emplace_back("ALL_USERS");
  Json authorities = Json::array();
  for (const std::string& name : names) {
    authorities.push_back({{"authority", name}});
  }
  call.reply({{"userDetails",
               {{"username", call.caller().name()},
                {"password", nullptr},
                {"authorities", authorities},
                {"accountNonExpired", true},
                {"accountNonLocked", true},
                {"credentialsNonExpired", true},
                {"enabled", true}}}});
}

void describe_caller(Call& call, const engine::Caller& caller) {
  Json projects = Json::array();
  for (const std::string& project : projects_of(call, caller)) {
    projects.push_back({{"name", project}, {"role", name_of(caller.role_in(project))}});
  }
  call.reply({{"user", caller.name()},
              {"groups", caller.groups()},
              {"system_admin", caller.is_system_admin()},
              {"projects", projects}});
}

void sign_in(Call& call) {
  const std::optional<std::string> user = text_field(call.body(), "user");
  const engine::CallerPtr caller =
      user ? call.services().access->sign_in(*user, text_field(call.body(), "password").value_or(""),
                                             call.request().peer_address)
           : call.shared_caller();
  open_session(call, caller);
  describe_caller(call, *caller);
}

}  // namespace

void add_session_routes(Routes& routes) {
  constexpr const char* kCaller =
      R"({"user":"ana","groups":["ALL_USERS"],"system_admin":false,"projects":[{"name":"shop","role":"query"}]})";
  routes.begin_group("Sessions");
  routes.add({.method = Method::kPost,
              .pattern = "/api/session",
              .permission = anyone(),
              .summary = "Sign in, with the body or the Authorization header, and get a session cookie",
              .body = R"({"user":"ana","password":"..."})",
              .reply = kCaller,
              .handler = sign_in});
  routes.add({.pattern = "/api/session",
              .permission = signed_in(),
              .summary = "Get the caller's name, groups and roles",
              .reply = kCaller,
              .handler = [](Call& call) { describe_caller(call, call.caller()); }});
  routes.add({.method = Method::kDelete,
              .pattern = "/api/session",
              .permission = anyone(),
              .summary = "End the cookie's session",
              .handler = sign_out});
  for (const Method method : {Method::kGet, Method::kPost}) {
    routes.add({.method = method,
                .pattern = "/kylin/api/user/authentication",
                .permission = anyone(),
                .summary = "Sign in and get a session cookie; without credentials the reply is {}",
                .reply = R"({"userDetails":{"username":"ADMIN","authorities":[{"authority":"ROLE_ADMIN"}]}})",
                .handler = authenticate_for_kylin});
    routes.add({.method = method,
                .pattern = "/kylin/j_spring_security_logout",
                .permission = anyone(),
                .summary = "End the cookie's session",
                .handler = sign_out});
  }
}

}  // namespace cubit::server
