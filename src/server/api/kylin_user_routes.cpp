#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "model/labels.hpp"
#include "server/api/account_support.hpp"
#include "server/api/route_groups.hpp"

namespace cubit::server {
namespace {

constexpr std::int64_t kUsualLimit = 10;

Json managed_user(const engine::UserRecord& user) {
  Json authorities = Json::array();
  for (const std::string& group : user.all_groups()) {
    authorities.push_back({{"authority", group}});
  }
  return {{"uuid", uuid_of("user", "", user.name)},
          {"last_modified", user.created},
          {"username", user.name},
          {"password", nullptr},
          {"authorities", authorities},
          {"disabled", !user.is_active()},
          {"defaultPassword", false},
          {"locked", false}};
}

engine::UserChange managed_user_change(const Json& body) {
  engine::UserChange change{.password = text_field(body, "password"),
                            .disabled = boolean_field(body, "disabled")};
  if (const auto authorities = body.find("authorities");
      authorities != body.end() && !authorities->is_null()) {
    change.groups.emplace();
    for (const Json& entry : *authorities) {
      change.groups->push_back(entry.is_string() ? entry.get<std::string>()
                                                 : required_text_field(entry, "authority"));
    }
  }
  return change;
}

void add_user_for_kylin(Call& call) {
  accounts_of(call).add_user(call.path("user"), managed_user_change(call.body()));
  call.reply(managed_user(accounts_of(call).user(call.path("user"))));
}

void change_user_for_kylin(Call& call) {
  accounts_of(call).change_user(call.path("user"), managed_user_change(call.body()));
  call.reply(managed_user(accounts_of(call).user(call.path("user"))));
}

void remove_user_for_kylin(Call& call) {
  accounts_of(call).remove_user(call.path("user"));
  call.reply_envelope(call.path("user"));
}

void list_users_for_kylin(Call& call) {
  const std::string wanted = lower_case(call.query("name").value_or(""));
  const std::int64_t offset = call.query_integer("offset").value_or(0);
  const std::int64_t limit = call.query_integer("limit").value_or(kUsualLimit);
  Json users = Json::array();
  std::int64_t matches = 0;
  for (const auto& [key, user] : accounts_of(call).records().users) {
    if (key.find(wanted) != std::string::npos && matches++ >= offset && std::cmp_less(users.size(), limit)) {
      users.push_back(managed_user(user));
    }
  }
  call.reply_envelope({{"users", users}, {"size", matches}});
}

void change_password(Call& call) {
  const std::string name = text_field(call.body(), "username").value_or(call.caller().name());
  const bool is_own = same_name(name, call.caller().name());
  if (!is_own) {
    call.caller().require(engine::Role::kSystemAdmin, {});
  }
  const std::string wanted = required_text_field(call.body(), "newPassword");
  const auto has = [&](int (*is_of_kind)(int)) {
    return std::ranges::any_of(wanted, [&](unsigned char letter) { return is_of_kind(letter) != 0; });
  };
  if (!has(isalpha) || !has(isdigit) || !has(ispunct)) {
    throw UserError(ErrorCode::kInvalidArgument, "The new password needs a letter, a digit and a symbol.");
  }
  if (is_own) {
    change_own_password(call, required_text_field(call.body(), "password"), wanted);
  } else {
    accounts_of(call).change_user(name, {.password = wanted});
  }
  call.reply_envelope(managed_user(accounts_of(call).user(name)));
}

void list_groups_for_kylin(Call& call) {
  const engine::AccessRecords records = accounts_of(call).records();
  Json groups = Json::object();
  for (const auto& [key, name] : records.groups) {
    groups[name] = records.members_of(name);
  }
  call.reply_envelope({{"groups", groups}, {"size", records.groups.size()}});
}

void list_members(Call& call) {
  const engine::AccessRecords records = accounts_of(call).records();
  if (!records.groups.contains(lower_case(call.path("group")))) {
    throw UserError(ErrorCode::kNotFound, "There is no group '{}'.", call.path("group"));
  }
  Json users = Json::array();
  for (const std::string& name : records.members_of(call.path("group"))) {
    users.push_back(managed_user(*records.find_user(name)));
  }
  call.reply_envelope({{"users", users}, {"size", users.size()}});
}

void set_members_for_kylin(Call& call) {
  const Json names = parse_json(call.request().body, "The request's body");
  if (!names.is_array()) {
    throw UserError(ErrorCode::kInvalidArgument, "The body must be an array of users' names.");
  }
  accounts_of(call).set_members(call.path("group"), list_field({{"members", names}}, "members"));
  call.reply_envelope("");
}

void add_user_group_routes(Routes& routes, const std::string& users) {
  constexpr const char* kDone = R"({"code":"000","data":"","msg":""})";
  routes.add({.pattern = "/kylin/api/user_group/groups",
              .summary = "List the groups and their members",
              .reply = R"({"code":"000","data":{"groups":{"analysts":["ana"]},"size":1},"msg":""})",
              .handler = list_groups_for_kylin});
  routes.add({.method = Method::kPost,
              .pattern = "/kylin/api/user_group/{group}",
              .summary = "Add a group",
              .reply = kDone,
              .handler = [](Call& call) {
                accounts_of(call).add_group(call.path("group"));
                call.reply_envelope("");
              }});
  routes.add({.method = Method::kDelete,
              .pattern = "/kylin/api/user_group/{group}",
              .summary = "Remove a group, with its grants and rules",
              .reply = kDone,
              .handler = [](Call& call) {
                accounts_of(call).remove_group(call.path("group"));
                call.reply_envelope("");
              }});
  routes.add({.pattern = "/kylin/api/user_group/users/{group}",
              .summary = "List a group's members",
              .reply = users,
              .handler = list_members});
  routes.add({.method = Method::kPut,
              .pattern = "/kylin/api/user_group/users/{group}",
              .summary = "Replace a group's members",
              .body = R"(["ana"])",
              .reply = kDone,
              .handler = set_members_for_kylin});
}

}  // namespace

void add_kylin_user_routes(Routes& routes) {
  const std::string settings =
      R"({"password":"...","authorities":[{"authority":"ROLE_ADMIN"}],"disabled":false})";
  const std::string user = R"({"username":"ana","authorities":[{"authority":"ALL_USERS"}],"disabled":false})";
  const std::string wrapped = R"({"code":"000","msg":"","data":)" + user + '}';
  const std::string users = R"({"code":"000","msg":"","data":{"size":1,"users":[)" + user + "]}}";
  routes.begin_group("Users");
  routes.add({.pattern = "/kylin/api/user/users",
              .summary = "List the users",
              .parameters = {{"name", "Part of the name"},
                             {"offset", "How many to skip", "integer"},
                             {"limit", "How many to give; 10 unless given", "integer"}},
              .reply = users,
              .handler = list_users_for_kylin});
  routes.add({.method = Method::kPut,
              .pattern = "/kylin/api/user/password",
              .permission = signed_in(),
              .summary = "Change the caller's password or, as a system admin, anyone's",
              .body = R"({"username":"ana","password":"...","newPassword":"..."})",
              .reply = wrapped,
              .handler = change_password});
  routes.add({.pattern = "/kylin/api/user/{user}",
              .summary = "Get a user",
              .reply = wrapped,
              .handler = [](Call& call) {
                call.reply_envelope(managed_user(accounts_of(call).user(call.path("user"))));
              }});
  routes.add({.method = Method::kPost,
              .pattern = "/kylin/api/user/{user}",
              .summary = "Add a user",
              .body = settings,
              .reply = user,
              .handler = add_user_for_kylin});
  routes.add({.method = Method::kPut,
              .pattern = "/kylin/api/user/{user}",
              .summary = "Change a user; what the body leaves out stays",
              .body = settings,
              .reply = user,
              .handler = change_user_for_kylin});
  routes.add({.method = Method::kDelete,
              .pattern = "/kylin/api/user/{user}",
              .summary = "Remove a user",
              .reply = R"({"code":"000","data":"ana","msg":""})",
              .handler = remove_user_for_kylin});
  add_user_group_routes(routes, users);
}

}  // namespace cubit::server
