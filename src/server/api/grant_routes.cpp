#include <nlohmann/json.hpp>

#include "engine/access/restricted.hpp"
#include "engine/core.hpp"
#include "engine/engine.hpp"
#include "server/api/account_support.hpp"
#include "server/api/route_groups.hpp"

namespace cubit::server {
namespace {

Json subject_json(const engine::Subject& subject) {
  return {{"type", subject.is_group ? "group" : "user"}, {"name", subject.name}};
}

void list_subjects(Call& call) {
  const engine::AccessRecords records = accounts_of(call).records();
  Json subjects = Json::array();
  for (const auto& [key, user] : records.users) {
    subjects.push_back(subject_json({user.name, false}));
  }
  for (const auto& [key, name] : records.groups) {
    subjects.push_back(subject_json({name, true}));
  }
  call.reply(subjects);
}

void list_grants(Call& call) {
  Json grants = Json::array();
  for (const engine::RightsRecord& rights : accounts_of(call).grants_in(call.project())) {
    grants.emplace_back(subject_json(rights.subject))["role"] = name_of(rights.role);
  }
  call.reply(grants);
}

void grant(Call& call) {
  accounts_of(call).grant(call.project(), subject_in_path(call),
                          engine::parse_project_role(required_text_field(call.body(), "role")));
}

void list_rules(Call& call) {
  const std::shared_ptr<const engine::Project> project = call.engine().core().project(call.project());
  Json all = Json::array();
  for (const engine::RightsRecord& rights : accounts_of(call).rights_in(call.project())) {
    for (const engine::TableRules& rules : rights.rules) {
      const std::string fault = engine::fault_of(*project, rules);
      all.emplace_back(subject_json(rights.subject))
          .update({{"table", rules.table},
                   {"hidden", rules.hidden},
                   {"hidden_columns", rules.hidden_columns},
                   {"rows", rules.row_conditions.empty() ? Json() : Json(rules.row_conditions.front())},
                   {"fault", fault.empty() ? Json() : Json(fault)}});
    }
  }
  call.reply(all);
}

void set_rules(Call& call) {
  allow_only_fields(call.body(), {"hidden", "hidden_columns", "rows"});
  engine::TableRules wanted{.hidden = boolean_field(call.body(), "hidden").value_or(false),
                            .hidden_columns = list_field(call.body(), "hidden_columns")};
  if (const std::string rows = text_field(call.body(), "rows").value_or(""); !rows.empty()) {
    wanted.row_conditions.push_back(rows);
  }
  if (engine::hides_nothing(wanted)) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "Give `hidden`, `hidden_columns` or `rows`. To lift the rules, send DELETE.");
  }
  accounts_of(call).change_rules(call.project(), subject_in_path(call), call.path("table"),
                                 [&](engine::TableRules& rules) { rules = wanted; });
}

void lift_rules(Call& call) {
  accounts_of(call).change_rules(call.project(), subject_in_path(call), call.path("table"),
                                 [](engine::TableRules& rules) { rules = {}; });
}

}  // namespace

void add_grant_routes(Routes& routes) {
  const Permission admin = needs(engine::Role::kProjectAdmin, project_in_path());
  const std::string base = "/api/projects/{project}";
  routes.begin_group("Grants and rules");
  routes.add({.pattern = base + "/subjects",
              .permission = admin,
              .summary = "List the users and groups that can be given roles and rules",
              .reply = R"([{"type":"user","name":"ana"}])",
              .handler = list_subjects});
  routes.add({.pattern = base + "/grants",
              .permission = admin,
              .summary = "List who has which role",
              .reply = R"([{"type":"user","name":"ana","role":"query"}])",
              .handler = list_grants});
  routes.add({.method = Method::kPut,
              .pattern = base + "/grants/{type}/{name}",
              .permission = admin,
              .summary = "Give a user or group a role: query, operation, management or admin",
              .body = R"({"role":"query"})",
              .handler = grant});
  routes.add({.method = Method::kDelete,
              .pattern = base + "/grants/{type}/{name}",
              .permission = admin,
              .summary = "Take a user's or group's role away",
              .handler = [](Call& call) {
                accounts_of(call).grant(call.project(), subject_in_path(call), engine::Role::kNone);
              }});
  routes.add(
      {.pattern = base + "/rules",
       .permission = admin,
       .summary = "List the table, column and row rules; one with a fault hides its table",
       .reply =
           R"([{"type":"group","name":"east","table":"sales","hidden":false,"hidden_columns":["cost"],"rows":"region = 'east'","fault":"..."}])",
       .handler = list_rules});
  routes.add({.method = Method::kPut,
              .pattern = base + "/rules/{type}/{name}/{table}",
              .permission = admin,
              .summary = "Replace a user's or group's rules for a table",
              .body = R"({"hidden":false,"hidden_columns":["cost"],"rows":"region = 'east'"})",
              .handler = set_rules});
  routes.add({.method = Method::kDelete,
              .pattern = base + "/rules/{type}/{name}/{table}",
              .permission = admin,
              .summary = "Lift a user's or group's rules for a table",
              .handler = lift_rules});
}

}  // namespace cubit::server
