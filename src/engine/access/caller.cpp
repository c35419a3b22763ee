#include "engine/access/caller.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace cubit::engine {
namespace {

constexpr auto kRoleNames =
    std::to_array<std::string_view>({"none", "query", "operation", "management", "admin", "system_admin"});

}  // namespace

std::string_view name_of(Role role) { return kRoleNames.at(static_cast<std::size_t>(role)); }

std::optional<Role> role_named(std::string_view name) {
  const auto* found = std::ranges::find(kRoleNames, lower_case(name));
  return found == kRoleNames.end() ? std::nullopt
                                   : std::optional(static_cast<Role>(found - kRoleNames.begin()));
}

Caller::Caller(std::string name, std::vector<std::string> groups, bool system_admin,
               std::map<std::string, ProjectRights> projects, std::string credential)
    : name_(std::move(name)),
      groups_(std::move(groups)),
      system_admin_(system_admin),
      projects_(std::move(projects)),
      credential_(std::move(credential)) {}

const ProjectRights& Caller::rights_in(std::string_view project) const {
  static const ProjectRights no_rights;
  static const ProjectRights all_rights{.role = Role::kSystemAdmin};
  if (system_admin_) {
    return all_rights;
  }
  const auto found = projects_.find(lower_case(project));
  return found == projects_.end() ? no_rights : found->second;
}

Role Caller::role_in(std::string_view project) const { return rights_in(project).role; }

Role Caller::highest_role() const {
  Role highest = system_admin_ ? Role::kSystemAdmin : Role::kNone;
  for (const auto& [project, rights] : projects_) {
    highest = std::max(highest, rights.role);
  }
  return highest;
}

void Caller::require(Role role, std::string_view project) const {
  if (may(role, project)) {
    return;
  }
  if (role == Role::kSystemAdmin) {
    throw UserError(ErrorCode::kForbidden,
                    "Access is denied: only a system admin may do this, and {} is none.", name_);
  }
  throw UserError(
      ErrorCode::kForbidden,
      "Access is denied: {} needs the {} role in project '{}'. Ask one of its admins to grant it.", name_,
      name_of(role), project);
}

bool Caller::sees_table(std::string_view project, std::string_view table) const {
  const TableRules* rules = rules_of(project, table);
  return may(Role::kQuery, project) && (rules == nullptr || !rules->hidden);
}

bool Caller::sees_column(std::string_view project, std::string_view table, std::string_view column) const {
  const TableRules* rules = rules_of(project, table);
  const auto is_it = [&](const std::string& hidden) { return same_name(hidden, column); };
  return sees_table(project, table) &&
         (rules == nullptr || std::ranges::none_of(rules->hidden_columns, is_it));
}

const TableRules* Caller::rules_of(std::string_view project, std::string_view table) const {
  const std::vector<TableRules>& rules = rules_in(project);
  const auto found =
      std::ranges::find_if(rules, [&](const TableRules& each) { return same_name(each.table, table); });
  return found == rules.end() ? nullptr : &*found;
}

const std::vector<TableRules>& Caller::rules_in(std::string_view project) const {
  return rights_in(project).rules;
}

void Caller::require_no_rules(std::string_view project, std::string_view action) const {
  if (has_rules(project)) {
    throw UserError(ErrorCode::kForbidden,
                    "Access is denied: rules limit what {} sees of project '{}', so they may not {}.", name_,
                    project, action);
  }
}

const std::string& Caller::fingerprint(std::string_view project) const {
  return rights_in(project).fingerprint;
}

}  // namespace cubit::engine
