#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/access/records.hpp"

namespace cubit::engine {

class Core;
struct DirectoryUser;

inline constexpr std::size_t kMaxNameBytes = 256;
inline constexpr std::size_t kMaxPasswordBytes = 1024;

/// For a user, a group or a token: no colon, slash or control character, and no space at either end.
bool is_valid_name(std::string_view name);

/// Throws UserError(kInvalidArgument) unless it is query, operation, management or admin.
Role parse_project_role(std::string_view name);

/// What is not given stays as it is.
struct UserChange {
  std::optional<std::string> password;
  std::optional<bool> disabled;
  std::optional<std::vector<std::string>> groups;  ///< Apart from those that the directory gives.
  std::optional<bool> system_admin;                ///< Adds kSystemAdmins to the groups, or takes it out.
};

struct NewToken {
  std::string secret;  ///< It is not stored, so this is the only chance to see it.
  TokenRecord record;
};

/// Changes users, groups, tokens, grants and rules, each in one transaction. Who may do so is for its user to
/// check. Any thread may call any method. Failures are UserErrors: kNotFound, kInvalidArgument, and kConflict
/// for a name that is taken or a change that would leave no system admin.
class Accounts {
 public:
  /// `core` must outlive this. `changed` is called after each change.
  explicit Accounts(Core& core, std::function<void()> changed = [] {});

  /// As the metastore has them now. They hold hashes, which are not to be shown.
  AccessRecords records() const;
  UserRecord user(const std::string& name) const;

  /// With the roles and rules that they would have if they signed in now.
  CallerPtr caller_for(const std::string& user) const;

  /// With `ldap`, the directory will check their password; such users also appear when they first sign in.
  void add_user(const std::string& name, const UserChange& settings, bool ldap = false);

  /// Makes the system admin ADMIN, unless there is an active system admin or a user of that name.
  bool add_first_admin(const std::string& password);

  /// A new password ends the sessions and connections that the old one opened; tokens stay.
  void change_user(const std::string& name, const UserChange& change);

  /// With their tokens, grants and rules. An LDAP user can sign in again, and so keeps their rules.
  void remove_user(const std::string& name);

  /// Records what the directory says, except of a name that a local user has.
  void note_directory_users(std::span<const DirectoryUser> users);

  void add_group(const std::string& name);
  void set_members(const std::string& group, std::span<const std::string> users);
  void set_membership(const std::string& group, std::span<const std::string> users, bool are_members);
  void remove_group(const std::string& name);

  NewToken add_token(const std::string& user, const std::string& name, std::optional<Duration> lifetime);
  void remove_token(const std::string& user, const std::string& name_or_id);

  /// The grants and rules of a project: users first, by name. An empty `project` means the only one.
  std::vector<RightsRecord> rights_in(const std::string& project) const;

  /// Those of them that have a role.
  std::vector<RightsRecord> grants_in(const std::string& project) const;

  /// kNone takes the subject's role away, and leaves its rules.
  void grant(const std::string& project, const Subject& subject, Role role);

  /// Lets `edit` change the subject's rules for one table. They must then fit the table as it is now.
  void change_rules(const std::string& project, const Subject& subject, const std::string& table,
                    const std::function<void(TableRules&)>& edit);

  /// Makes this process see at once what has changed by other means, as when a project is dropped.
  void reload() const { changed_(); }

 private:
  void change(const std::function<void(AccessRecords&)>& edit);

  Core& core_;
  std::function<void()> changed_;
};

}  // namespace cubit::engine
