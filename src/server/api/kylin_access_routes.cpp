#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "engine/core.hpp"
#include "engine/engine.hpp"
#include "model/labels.hpp"
#include "server/api/account_support.hpp"
#include "server/api/projects/facades.hpp"
#include "server/api/route_groups.hpp"

namespace cubit::server {
namespace {

using engine::Role;

struct KylinPermission {
  Role role;
  std::string_view name;
  unsigned mask;
  char letter;  ///< In the pattern that shows the mask.
};

constexpr auto kPermissions =
    std::to_array<KylinPermission>({{Role::kNone, "EMPTY", 0, '.'},
                                    {Role::kQuery, "READ", 1, 'R'},
                                    {Role::kOperation, "OPERATION", 64, 'O'},
                                    {Role::kManagement, "MANAGEMENT", 32, 'M'},
                                    {Role::kProjectAdmin, "ADMINISTRATION", 16, 'A'},
                                    {Role::kSystemAdmin, "GLOBAL_ADMIN", 0, '.'}});

const KylinPermission& permission_of(Role role) { return kPermissions.at(static_cast<std::size_t>(role)); }

Role role_in(const Json& body) {
  const std::string name = required_text_field(body, "permission");
  for (const KylinPermission& permission : kPermissions) {
    if (permission.mask != 0 && same_name(permission.name, name)) {
      return permission.role;
    }
  }
  throw UserError(ErrorCode::kInvalidArgument,
                  "The permission is READ, OPERATION, MANAGEMENT or ADMINISTRATION, not '{}'.", name);
}

bool has_entity(Call& call, const std::string& project, const std::string& type, const std::string& uuid) {
  if (type == "ProjectInstance") {
    return uuid == uuid_of("project", project);
  }
  const auto any_of = [&](std::string_view kind, const auto& entries) {
    return std::ranges::any_of(entries, [&](const auto* entry) {
      return uuid == uuid_of(kind, project, entry->definition.name.text);
    });
  };
  const engine::Overview seen = overview_of(call, project);
  return type == "CubeInstance" ? any_of(engine::kCubeKind, seen.cubes())
                                : any_of(engine::kModelKind, seen.models());
}

std::string project_of_entity(Call& call) {
  const std::string& type = call.path("type");
  if (type == "JobInstance") {
    return project_of_job("uuid")(call);
  }
  if (type != "ProjectInstance" && type != "CubeInstance" && type != "DataModelDesc") {
    throw UserError(ErrorCode::kInvalidArgument,
                    "The type is ProjectInstance, CubeInstance, DataModelDesc or JobInstance, not '{}'.",
                    type);
  }
  for (const std::string& project : projects_of(call, call.caller())) {
    if (has_entity(call, project, type, lower_case(call.path("uuid")))) {
      return project;
    }
  }
  throw UserError(ErrorCode::kNotFound, "No {} has the uuid '{}'.", type, call.path("uuid"));
}

void list_entries(Call& call) {
  Json entries = Json::array();
  for (const engine::RightsRecord& rights : accounts_of(call).grants_in(call.project())) {
    const KylinPermission& permission = permission_of(rights.role);
    std::string pattern = fmt::format("{:032b}", permission.mask);
    std::ranges::replace(pattern, '0', '.');
    std::ranges::replace(pattern, '1', permission.letter);
    entries.push_back(
        {{"id", entries.size()},
         {"sid", {{rights.subject.is_group ? "grantedAuthority" : "principal", rights.subject.name}}},
         {"permission", {{"mask", permission.mask}, {"pattern", pattern}}},
         {"granting", true}});
  }
  call.reply(entries);
}

/// A name decides where there is one, since an entry's number changes as others come and go.
engine::Subject subject_of(Call& call, const std::optional<std::string>& sid, std::optional<bool> principal,
                           std::optional<std::int64_t> entry) {
  if (sid) {
    return {*sid, !principal.value_or(true)};
  }
  const std::vector<engine::RightsRecord> grants = accounts_of(call).grants_in(call.project());
  if (!entry || *entry < 0 || std::cmp_greater_equal(*entry, grants.size())) {
    throw UserError(ErrorCode::kInvalidArgument, "Give a `sid`, or the `accessEntryId` of a listed entry.");
  }
  return grants[static_cast<std::size_t>(*entry)].subject;
}

void set_role(Call& call, const engine::Subject& subject, Role role) {
  if (call.path("type") != "ProjectInstance") {
    throw UserError(ErrorCode::kInvalidArgument,
                    "Roles hold for a whole project. Change those of ProjectInstance/{}.",
                    uuid_of("project", call.project()));
  }
  accounts_of(call).grant(call.project(), subject, role);
  list_entries(call);
}

void grant_permission(Call& call) {
  const Json& body = call.body();
  set_role(call,
           subject_of(call, text_field(body, "sid"), boolean_field(body, "principal"),
                      integer_field(body, "accessEntryId")),
           role_in(body));
}

void revoke_permission(Call& call) {
  set_role(call,
           subject_of(call, call.query("sid"), call.query_boolean("principal"),
                      call.query_integer("accessEntryId")),
           Role::kNone);
}

/// Kylin's clients put a database before a table's name.
std::string table_in_path(Call& call) {
  const std::shared_ptr<const engine::Project> project = call.engine().core().project(call.project());
  const std::string& name = call.path("table");
  const engine::Table* table = project->find_table(name);
  table = table == nullptr ? project->find_table(name.substr(name.find('.') + 1)) : table;
  if (table == nullptr) {
    throw UserError(ErrorCode::kNotFound, "Project '{}' has no table '{}'.", project->name(), name);
  }
  return table->name();
}

/// Of the users or groups that have a role or a rule in the project.
void list_by_table_access(Call& call, bool blocked) {
  const std::string table = table_in_path(call);
  const auto hides_it = [&](const engine::TableRules& rules) {
    return rules.hidden && same_name(rules.table, table);
  };
  Json names = Json::array();
  for (const engine::RightsRecord& rights : accounts_of(call).rights_in(call.project())) {
    if (rights.subject.is_group == is_group_in_path(call) &&
        std::ranges::any_of(rights.rules, hides_it) == blocked && (blocked || rights.role != Role::kNone)) {
      names.push_back(rights.subject.name);
    }
  }
  call.reply(names);
}

void set_table_hidden(Call& call, bool hidden) {
  accounts_of(call).change_rules(call.project(), subject_in_path(call), table_in_path(call),
                                 [&](engine::TableRules& rules) { rules.hidden = hidden; });
}

void add_table_routes(Routes& routes) {
  const Permission admin = needs(Role::kProjectAdmin, project_in_path());
  const std::string base = "/kylin/api/acl/table/{project}/{type}";
  routes.add({.pattern = base + "/{table}",
              .permission = admin,
              .summary = "List the project's users or groups who may query a table",
              .reply = R"(["ana"])",
              .handler = [](Call& call) { list_by_table_access(call, false); }});
  routes.add({.pattern = base + "/black/{table}",
              .permission = admin,
              .summary = "List the users or groups from whom a table is hidden",
              .reply = R"(["ana"])",
              .handler = [](Call& call) { list_by_table_access(call, true); }});
  routes.add({.method = Method::kDelete,
              .pattern = base + "/{table}/{name}",
              .permission = admin,
              .summary = "Hide a table from a user or group",
              .handler = [](Call& call) { set_table_hidden(call, true); }});
  routes.add({.method = Method::kPost,
              .pattern = base + "/{table}/{name}",
              .permission = admin,
              .summary = "Show a table to a user or group again",
              .handler = [](Call& call) { set_table_hidden(call, false); }});
}

}  // namespace

void add_kylin_access_routes(Routes& routes) {
  const Permission admin = needs(Role::kProjectAdmin, project_of_entity);
  constexpr const char* kPattern = "/kylin/api/access/{type}/{uuid}";
  constexpr const char* kEntries =
      R"([{"id":0,"sid":{"principal":"ana"},"permission":{"mask":1,"pattern":"...R"},"granting":true}])";
  routes.begin_group("Grants and rules");
  routes.add(
      {.pattern = "/kylin/api/access/user/permission/{project}",
       .permission = signed_in(),
       .summary = "Get the caller's role: GLOBAL_ADMIN, ADMINISTRATION, MANAGEMENT, OPERATION, READ or EMPTY",
       .reply = R"("READ")",
       .handler = [](Call& call) {
         call.reply(permission_of(call.caller().role_in(call.path("project"))).name);
       }});
  routes.add({.pattern = kPattern,
              .permission = admin,
              .summary = "List who has which role in a project, or in that of a cube, model or job",
              .reply = kEntries,
              .handler = list_entries});
  routes.add({.method = Method::kPost,
              .pattern = kPattern,
              .permission = admin,
              .summary = "Give a user, or with `principal` false a group, a role in a project",
              .body = R"({"sid":"ana","principal":true,"permission":"READ"})",
              .reply = kEntries,
              .handler = grant_permission});
  routes.add({.method = Method::kPut,
              .pattern = kPattern,
              .permission = admin,
              .summary = "Change the role of an entry",
              .body = R"({"accessEntryId":0,"permission":"OPERATION"})",
              .reply = kEntries,
              .handler = grant_permission});
  routes.add({.method = Method::kDelete,
              .pattern = kPattern,
              .permission = admin,
              .summary = "Take a role away",
              .parameters = {{"sid", "The user or group"},
                             {"principal", "False for a group", "boolean"},
                             {"accessEntryId", "The entry's id, if there is no sid", "integer"}},
              .reply = kEntries,
              .handler = revoke_permission});
  add_table_routes(routes);
}

}  // namespace cubit::server
