#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "base/units.hpp"
#include "server/api/account_support.hpp"
#include "server/api/route_groups.hpp"

namespace cubit::server {
namespace {

constexpr int kCreated = 201;

Json user_json(const engine::UserRecord& user) {
  return {{"name", user.name},
          {"ldap", user.is_ldap()},
          {"system_admin", user.is_in(engine::kSystemAdmins)},
          {"disabled", !user.is_active()},
          {"groups", user.groups},
          {"ldap_groups", user.ldap_groups},
          {"created", user.created}};
}

Json token_json(const engine::TokenRecord& token) {
  return {{"id", token.id},
          {"name", token.name},
          {"created", token.created},
          {"expires", token.expires == 0 ? Json() : Json(token.expires)}};
}

engine::UserChange change_in(const Json& body) {
  // A user may be sent back as they were read.
  allow_only_fields(
      body, {"password", "disabled", "groups", "system_admin", "name", "ldap", "ldap_groups", "created"});
  return {.password = text_field(body, "password"),
          .disabled = boolean_field(body, "disabled"),
          .groups = body.contains("groups") ? std::optional(list_field(body, "groups")) : std::nullopt,
          .system_admin = boolean_field(body, "system_admin")};
}

void list_users(Call& call) {
  Json users = Json::array();
  for (const auto& [key, user] : accounts_of(call).records().users) {
    users.push_back(user_json(user));
  }
  call.reply(users);
}

void add_user(Call& call) {
  const std::string name = required_text_field(call.body(), "name");
  accounts_of(call).add_user(name, change_in(call.body()),
                             boolean_field(call.body(), "ldap").value_or(false));
  call.reply(user_json(accounts_of(call).user(name)), kCreated);
}

void get_user(Call& call) { call.reply(user_json(accounts_of(call).user(call.path("user")))); }

void change_user(Call& call) {
  accounts_of(call).change_user(call.path("user"), change_in(call.body()));
  get_user(call);
}

void list_groups(Call& call) {
  Json groups = Json::array();
  const engine::AccessRecords records = accounts_of(call).records();
  for (const auto& [key, name] : records.groups) {
    groups.push_back({{"name", name},
                      {"built_in", name == engine::kEveryone || name == engine::kSystemAdmins},
                      {"members", records.members_of(name)}});
  }
  call.reply(groups);
}

void add_group(Call& call) {
  const std::string name = required_text_field(call.body(), "name");
  accounts_of(call).add_group(name);
  call.reply({{"name", name}, {"built_in", false}, {"members", Json::array()}}, kCreated);
}

void set_members(Call& call) {
  if (!call.body().contains("members")) {
    throw UserError(ErrorCode::kInvalidArgument, "The body needs `members`, a list of users' names.");
  }
  accounts_of(call).set_members(call.path("group"), list_field(call.body(), "members"));
}

using Owner = std::string (*)(const Call&);

void list_tokens(Call& call, const std::string& owner) {
  Json tokens = Json::array();
  for (const engine::TokenRecord& token : accounts_of(call).user(owner).tokens) {
    tokens.push_back(token_json(token));
  }
  call.reply(tokens);
}

void add_token(Call& call, const std::string& owner) {
  if (call.caller().credential() != accounts_of(call).user(call.caller().name()).stamp) {
    throw UserError(ErrorCode::kForbidden,
                    "A token cannot make another, which would outlast it. Sign in with a password.");
  }
  allow_only_fields(call.body(), {"name", "expires_in"});
  const std::optional<std::string> lifetime = text_field(call.body(), "expires_in");
  const engine::NewToken token =
      accounts_of(call).add_token(owner, required_text_field(call.body(), "name"),
                                  lifetime ? std::optional(parse_duration(*lifetime)) : std::nullopt);
  Json reply = token_json(token.record);
  reply["token"] = token.secret;
  call.reply(reply, kCreated);
}

void add_token_routes(Routes& routes, const std::string& base, const Permission& permission, Owner owner,
                      const std::string& whose) {
  routes.add(
      {.pattern = base + "/tokens",
       .permission = permission,
       .summary = "List " + whose + " API tokens",
       .reply =
           R"([{"id":"9f2c41d07be3a6f1","name":"grafana","created":1704067200000,"expires":1711843200000}])",
       .handler = [owner](Call& call) { list_tokens(call, owner(call)); }});
  routes.add(
      {.method = Method::kPost,
       .pattern = base + "/tokens",
       .permission = permission,
       .summary = "Add to " + whose + " API tokens; only this reply has the secret",
       .body = R"({"name":"grafana","expires_in":"90d"})",
       .reply =
           R"({"id":"9f2c41d07be3a6f1","name":"grafana","created":1704067200000,"expires":1711843200000,"token":"cubit_..."})",
       .handler = [owner](Call& call) { add_token(call, owner(call)); }});
  routes.add(
      {.method = Method::kDelete,
       .pattern = base + "/tokens/{token}",
       .permission = permission,
       .summary = "Revoke one of " + whose + " API tokens, by its id or name",
       .handler = [owner](Call& call) { accounts_of(call).remove_token(owner(call), call.path("token")); }});
}

constexpr const char* kUser =
    R"({"name":"ana","ldap":false,"system_admin":false,"disabled":false,"groups":["analysts"],"ldap_groups":["staff"],"created":1704067200000})";

void add_own_routes(Routes& routes) {
  routes.add(
      {.pattern = "/api/me",
       .permission = signed_in(),
       .summary = "Get the caller's account",
       .reply = kUser,
       .handler = [](Call& call) { call.reply(user_json(accounts_of(call).user(call.caller().name()))); }});
  routes.add({.method = Method::kPut,
              .pattern = "/api/me/password",
              .permission = signed_in(),
              .summary = "Change the caller's password, which ends their sessions",
              .body = R"({"password":"...","new_password":"..."})",
              .handler = [](Call& call) {
                change_own_password(call, required_text_field(call.body(), "password"),
                                    required_text_field(call.body(), "new_password"));
              }});
  add_token_routes(
      routes, "/api/me", signed_in(), [](const Call& call) { return call.caller().name(); }, "the caller's");
}

void add_group_routes(Routes& routes) {
  const std::string group = R"({"name":"analysts","built_in":false,"members":["ana"]})";
  routes.add({.pattern = "/api/groups",
              .summary = "List the groups and their members",
              .reply = '[' + group + ']',
              .handler = list_groups});
  routes.add({.method = Method::kPost,
              .pattern = "/api/groups",
              .summary = "Add a group",
              .body = R"({"name":"analysts"})",
              .reply = group,
              .handler = add_group});
  routes.add({.method = Method::kPut,
              .pattern = "/api/groups/{group}",
              .summary = "Replace a group's members, apart from those that LDAP gives",
              .body = R"({"members":["ana"]})",
              .handler = set_members});
  routes.add({.method = Method::kDelete,
              .pattern = "/api/groups/{group}",
              .summary = "Remove a group, with its grants and rules",
              .handler = [](Call& call) { accounts_of(call).remove_group(call.path("group")); }});
}

}  // namespace

void add_user_routes(Routes& routes) {
  routes.begin_group("Users");
  add_own_routes(routes);
  routes.add({.pattern = "/api/users",
              .summary = "List the users",
              .reply = fmt::format("[{}]", kUser),
              .handler = list_users});
  routes.add(
      {.method = Method::kPost,
       .pattern = "/api/users",
       .summary = "Add a user; one whom LDAP checks has no password",
       .body = R"({"name":"ana","password":"...","ldap":false,"system_admin":false,"groups":["analysts"]})",
       .reply = kUser,
       .handler = add_user});
  routes.add({.pattern = "/api/users/{user}", .summary = "Get a user", .reply = kUser, .handler = get_user});
  routes.add({.method = Method::kPut,
              .pattern = "/api/users/{user}",
              .summary = "Change a user; what the body leaves out stays",
              .body = R"({"password":"...","disabled":false,"system_admin":false,"groups":["analysts"]})",
              .reply = kUser,
              .handler = change_user});
  routes.add({.method = Method::kDelete,
              .pattern = "/api/users/{user}",
              .summary = "Remove a user, with their tokens, grants and rules",
              .handler = [](Call& call) { accounts_of(call).remove_user(call.path("user")); }});
  add_token_routes(
      routes, "/api/users/{user}", system_admin(), [](const Call& call) { return call.path("user"); },
      "a user's");
  add_group_routes(routes);
}

}  // namespace cubit::server
