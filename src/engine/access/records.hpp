#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/time_range.hpp"
#include "engine/access/caller.hpp"
#include "engine/access/secrets.hpp"

namespace cubit::catalog {
class Reader;
class Writer;
}  // namespace cubit::catalog

/// Users, groups, grants and rules, as the metastore keeps them.
namespace cubit::engine {

/// Kylin's names for the group of everyone, and for that of the system admins. Both always exist.
inline constexpr const char* kEveryone = "ALL_USERS";
inline constexpr const char* kSystemAdmins = "ROLE_ADMIN";

inline constexpr std::string_view kTokenPrefix = "cubit_";
inline constexpr int kScramIterations = 16'384;
inline constexpr std::size_t kSaltBytes = 16;

struct TokenRecord {
  std::string id;  ///< Random, and no secret.
  std::string name;
  Time created = 0;
  Time expires = 0;  ///< 0 for never.
  std::string hash;
  ScramKeys scram;
};

struct UserRecord {
  bool is_ldap() const { return !ldap_login.empty(); }
  bool is_active() const { return !disabled && !absent; }

  /// From both lists, and kEveryone.
  std::vector<std::string> all_groups() const;
  bool is_in(std::string_view group) const;

  std::string name;
  Time created = 0;
  bool disabled = false;
  std::vector<std::string> groups;
  std::vector<TokenRecord> tokens;

  /// Random, and replaced to end all that was opened with the password.
  std::string stamp;
  std::string password_hash;
  ScramKeys scram;

  /// Shared by the password and the tokens, as a client is told them before it shows which it has.
  std::string scram_salt;
  int scram_iterations = kScramIterations;

  std::string ldap_login;  ///< What finds them in the directory.
  std::vector<std::string> ldap_groups;
  bool absent = false;  ///< The directory no longer has them.
};

/// A user or a group.
struct Subject {
  std::string name;
  bool is_group = false;
};

inline bool hides_nothing(const TableRules& rules) {
  return !rules.hidden && rules.hidden_columns.empty() && rules.row_conditions.empty();
}

/// What one subject has been given in one project.
struct RightsRecord {
  std::string project;
  Subject subject;
  Role role = Role::kNone;
  std::vector<TableRules> rules;
};

/// Maps are keyed by names in lower case.
struct AccessRecords {
  /// Null if there is none.
  const UserRecord* find_user(std::string_view name) const;
  std::vector<std::string> members_of(std::string_view group) const;

  /// Made if need be. One that is left with no role and no rule is not stored.
  RightsRecord& rights_of(const std::string& project, const Subject& subject);

  std::string revision;  ///< Random, and replaced with every change.
  std::string key;       ///< A secret that all processes on the home share.
  std::map<std::string, UserRecord> users;
  std::map<std::string, std::string> groups;
  std::vector<RightsRecord> rights;
};

AccessRecords load_access_records(catalog::Reader& reader);
std::string load_access_revision(catalog::Reader& reader);

/// Writes what differs from `before`, which was loaded in the same transaction.
void store_access_records(catalog::Writer& writer, const AccessRecords& before, const AccessRecords& after);

/// Call it before hashes of passwords are written there.
void close_to_other_accounts(const std::string& metastore_path);

/// Makes every server load the records and its sessions again. Call it when a project is dropped.
void renew_access_revision(catalog::Writer& writer);

}  // namespace cubit::engine
