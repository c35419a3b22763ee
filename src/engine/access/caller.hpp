#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cubit::engine {

/// Each role may do all that those before it may.
enum class Role : std::uint8_t {
  kNone,
  kQuery,         ///< Query and list.
  kOperation,     ///< Build, and control jobs.
  kManagement,    ///< Define models and cubes.
  kProjectAdmin,  ///< Grant roles and set rules; no rule applies from here on.
  kSystemAdmin,   ///< Everything, in every project.
};

/// "none", "query", "operation", "management", "admin" or "system_admin".
std::string_view name_of(Role role);
std::optional<Role> role_named(std::string_view name);

/// What one caller may not see of one table.
struct TableRules {
  std::string table;
  bool hidden = false;
  std::vector<std::string> hidden_columns;

  /// SQL conditions on the table's columns. If there are any, a row is seen only if it meets one.
  std::vector<std::string> row_conditions;
};

struct ProjectRights {
  Role role = Role::kNone;
  std::vector<TableRules> rules;  ///< One for each table that has any.
  std::string fingerprint;        ///< Of `rules`; empty if there are none.
};

/// Who asks, and what they may do, as of one moment. Immutable. Names are compared ignoring case.
/// Where a pointer to one is null, the home's owner asks, who may do everything.
class Caller {
 public:
  /// `projects` is keyed by names in lower case.
  Caller(std::string name, std::vector<std::string> groups, bool system_admin,
         std::map<std::string, ProjectRights> projects, std::string credential = {});

  const std::string& name() const { return name_; }
  const std::vector<std::string>& groups() const { return groups_; }
  bool is_system_admin() const { return system_admin_; }

  /// Names the password or token that they signed in with. It is no secret.
  const std::string& credential() const { return credential_; }

  /// `project` is a project's real name: an empty one is not "the only project".
  Role role_in(std::string_view project) const;

  /// In any project.
  Role highest_role() const;

  bool may(Role role, std::string_view project) const { return role_in(project) >= role; }

  /// Throws UserError(kForbidden) unless `may`.
  void require(Role role, std::string_view project) const;

  /// These two consider the role and the rules of the table itself. For views, see restricted.hpp.
  bool sees_table(std::string_view project, std::string_view table) const;
  bool sees_column(std::string_view project, std::string_view table, std::string_view column) const;

  /// Null if the caller sees all of the table: every column, and every row.
  const TableRules* rules_of(std::string_view project, std::string_view table) const;
  const std::vector<TableRules>& rules_in(std::string_view project) const;
  bool has_rules(std::string_view project) const { return !rules_in(project).empty(); }

  /// Throws UserError(kForbidden) if `has_rules`: for what would reveal data that no rule can filter, such
  /// as statistics and job logs. `action` completes "... may not ": "read job logs".
  void require_no_rules(std::string_view project, std::string_view action) const;

  /// For cache keys: callers with the same one get the same answers. Empty for those without rules.
  const std::string& fingerprint(std::string_view project) const;

 private:
  const ProjectRights& rights_in(std::string_view project) const;

  std::string name_;
  std::vector<std::string> groups_;
  bool system_admin_;
  std::map<std::string, ProjectRights> projects_;
  std::string credential_;
};

using CallerPtr = std::shared_ptr<const Caller>;

}  // namespace cubit::engine
