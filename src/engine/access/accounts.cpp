#include "engine/access/accounts.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/access/ldap.hpp"
#include "engine/access/restricted.hpp"
#include "engine/access/roster.hpp"
#include "engine/core.hpp"
#include "engine/serving/saved_queries.hpp"

namespace cubit::engine {
namespace {

constexpr const char* kFirstAdmin = "ADMIN";
constexpr std::size_t kLeastPasswordBytes = 8;
constexpr std::size_t kIdBytes = 8;
constexpr std::size_t kTokenBytes = 24;
constexpr std::size_t kMaxTokens = 100;

void check_name(const std::string& name, std::string_view of_what) {
  if (!is_valid_name(name)) {
    throw UserError(
        ErrorCode::kInvalidArgument,
        "A {}'s name has 1 to {} bytes, no colon, slash or control character, and no space at either end.",
        of_what, kMaxNameBytes);
  }
}

void check_password(const std::string& password, std::size_t least = kLeastPasswordBytes) {
  if (password.size() < least || password.size() > kMaxPasswordBytes ||
      password.find('\0') != std::string::npos) {
    throw UserError(ErrorCode::kInvalidArgument, "A password has {} to {} characters.", least,
                    kMaxPasswordBytes);
  }
}

template <class Map>
auto& entry_named(Map& entries, const std::string& name, std::string_view what) {
  const auto found = entries.find(lower_case(name));
  if (found == entries.end()) {
    throw UserError(ErrorCode::kNotFound, "There is no {} '{}'.", what, name);
  }
  return found->second;
}

Subject as_stored(const AccessRecords& records, const Subject& subject) {
  return {subject.is_group ? entry_named(records.groups, subject.name, "group")
                           : entry_named(records.users, subject.name, "user").name,
          subject.is_group};
}

UserRecord new_user(const std::string& name, Time now) {
  return {.name = name, .created = now, .stamp = random_hex(kIdBytes), .scram_salt = random_hex(kSaltBytes)};
}

/// Hashing is slow, so it is done on a copy, before the metastore is locked.
UserRecord with_password(UserRecord user, const std::string& password) {
  if (user.is_ldap()) {
    throw UserError(ErrorCode::kInvalidArgument, "{} signs in through LDAP. Set their password there.",
                    user.name);
  }
  user.password_hash = hash_password(password);
  user.scram = make_scram_keys(password, user.scram_salt, user.scram_iterations);
  return user;
}

void set_member(UserRecord& user, const std::string& group, bool is_member) {
  std::erase(user.groups, group);
  if (is_member && group != kEveryone) {
    user.groups.insert(std::ranges::lower_bound(user.groups, group), group);
  }
}

void apply_settings(const AccessRecords& records, UserRecord& user, const UserChange& change) {
  if (change.groups) {
    user.groups.clear();
    for (const std::string& group : *change.groups) {
      set_member(user, entry_named(records.groups, group, "group"), true);
    }
  }
  if (change.system_admin) {
    set_member(user, kSystemAdmins, *change.system_admin);
  }
  user.disabled = change.disabled.value_or(user.disabled);
  if (change.password || change.disabled.value_or(false)) {
    user.stamp = random_hex(kIdBytes);
  }
}

bool has_admin(const AccessRecords& records) {
  return std::ranges::any_of(records.users, [](const auto& entry) {
    return entry.second.is_active() && entry.second.is_in(kSystemAdmins);
  });
}

/// Runs `edit`, which must not remove the last system admin.
template <class Edit>
void keeping_an_admin(const AccessRecords& records, Edit&& edit) {
  const bool had_admin = has_admin(records);
  edit();
  if (had_admin && !has_admin(records)) {
    throw UserError(ErrorCode::kConflict, "That would leave no system admin. Make another one first.");
  }
}

[[noreturn]] void refuse_built_in(const std::string& group, std::string_view doing) {
  throw UserError(ErrorCode::kInvalidArgument, "The group {} is built in; {}.", group, doing);
}

void set_each_member(AccessRecords& records, const std::string& group, std::span<const std::string> users,
                     bool are_members) {
  const std::string& stored = entry_named(records.groups, group, "group");
  if (stored == kEveryone) {
    refuse_built_in(stored, "everyone is in it");
  }
  for (const std::string& name : users) {
    set_member(entry_named(records.users, name, "user"), stored, are_members);
  }
}

void note_directory_user(AccessRecords& records, const DirectoryUser& found, Time now) {
  const UserRecord* known = records.find_user(found.name);
  if (known == nullptr ? found.absent : !known->is_ldap()) {
    return;
  }
  UserRecord& user =
      records.users.try_emplace(lower_case(found.name), new_user(found.name, now)).first->second;
  if (found.absent && !user.absent) {
    user.stamp = random_hex(kIdBytes);
  }
  user.absent = found.absent;
  user.ldap_login = found.login;
  user.ldap_groups.clear();
  for (const std::string& group : found.groups) {
    user.ldap_groups.push_back(records.groups.try_emplace(lower_case(group), group).first->second);
  }
}

}  // namespace

bool is_valid_name(std::string_view name) {
  const auto is_refused = [](unsigned char letter) {
    return letter < ' ' || letter == '\x7f' || letter == ':' || letter == '/';
  };
  return !name.empty() && name.size() <= kMaxNameBytes && name.front() != ' ' && name.back() != ' ' &&
         std::ranges::none_of(name, is_refused);
}

Role parse_project_role(std::string_view name) {
  const Role role = role_named(name).value_or(Role::kNone);
  if (role == Role::kNone || role == Role::kSystemAdmin) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "A project's roles are query, operation, management and admin, not '{}'.", name);
  }
  return role;
}

Accounts::Accounts(Core& core, std::function<void()> changed) : core_(core), changed_(std::move(changed)) {}

void Accounts::change(const std::function<void(AccessRecords&)>& edit) {
  core_.home().create();
  close_to_other_accounts(core_.home().metastore_path());
  core_.home().catalog().write([&](catalog::Writer& writer) {
    const AccessRecords before = load_access_records(writer);
    AccessRecords after = before;
    edit(after);
    store_access_records(writer, before, after);
  });
  changed_();
}

AccessRecords Accounts::records() const { return core_.home().catalog().read(load_access_records); }

UserRecord Accounts::user(const std::string& name) const {
  const AccessRecords all = records();
  return entry_named(all.users, name, "user");
}

CallerPtr Accounts::caller_for(const std::string& user) const {
  const AccessRecords all = records();
  return make_caller(all, entry_named(all.users, user, "user"));
}

void Accounts::add_user(const std::string& name, const UserChange& settings, bool ldap) {
  check_name(name, "user");
  UserRecord user = new_user(name, core_.home().now());
  user.ldap_login = ldap ? lower_case(name) : "";
  if (!ldap || settings.password) {
    check_password(settings.password.value_or(""));
    user = with_password(user, settings.password.value_or(""));
  }
  change([&](AccessRecords& records) {
    apply_settings(records, user, settings);
    if (!records.users.try_emplace(lower_case(name), user).second) {
      throw UserError(ErrorCode::kConflict, "There is already a user '{}'. Choose another name.", name);
    }
  });
}

bool Accounts::add_first_admin(const std::string& password) {
  const auto is_needed = [](const AccessRecords& records) {
    return !has_admin(records) && records.find_user(kFirstAdmin) == nullptr;
  };
  core_.home().create();
  if (!is_needed(records())) {
    return false;
  }
  check_password(password, 1);  // Whoever runs the server may keep the one that their clients have.
  UserRecord admin = with_password(new_user(kFirstAdmin, core_.home().now()), password);
  admin.groups = {kSystemAdmins};
  bool added = false;
  change([&](AccessRecords& records) {
    added = is_needed(records) && records.users.try_emplace(lower_case(kFirstAdmin), admin).second;
  });
  return added;
}

void Accounts::change_user(const std::string& name, const UserChange& change) {
  std::optional<UserRecord> hashed;
  if (change.password) {
    check_password(*change.password);
    hashed = with_password(user(name), *change.password);
  }
  this->change([&](AccessRecords& records) {
    UserRecord& user = entry_named(records.users, name, "user");
    keeping_an_admin(records, [&] { apply_settings(records, user, change); });
    if (hashed) {
      user.password_hash = hashed->password_hash;
      user.scram = hashed->scram;
    }
  });
}

void Accounts::remove_user(const std::string& name) {
  change([&](AccessRecords& records) {
    const bool keeps_rules = entry_named(records.users, name, "user").is_ldap();
    keeping_an_admin(records, [&] { records.users.erase(lower_case(name)); });
    for (RightsRecord& rights : records.rights) {
      if (!rights.subject.is_group && same_name(rights.subject.name, name)) {
        rights.role = Role::kNone;
        rights.rules.resize(keeps_rules ? rights.rules.size() : 0);
      }
    }
  });
  SavedQueries::remove_all_of(core_, name);
}

void Accounts::note_directory_users(std::span<const DirectoryUser> users) {
  change([&](AccessRecords& records) {
    for (const DirectoryUser& found : users) {
      note_directory_user(records, found, core_.home().now());
    }
  });
}

void Accounts::add_group(const std::string& name) {
  check_name(name, "group");
  change([&](AccessRecords& records) {
    if (!records.groups.try_emplace(lower_case(name), name).second) {
      throw UserError(ErrorCode::kConflict, "There is already a group '{}'. Choose another name.", name);
    }
  });
}

void Accounts::set_members(const std::string& group, std::span<const std::string> users) {
  change([&](AccessRecords& records) {
    keeping_an_admin(records, [&] {
      set_each_member(records, group, records.members_of(group), false);
      set_each_member(records, group, users, true);
    });
  });
}

void Accounts::set_membership(const std::string& group, std::span<const std::string> users,
                              bool are_members) {
  change([&](AccessRecords& records) {
    keeping_an_admin(records, [&] { set_each_member(records, group, users, are_members); });
  });
}

void Accounts::remove_group(const std::string& name) {
  change([&](AccessRecords& records) {
    const std::string stored = entry_named(records.groups, name, "group");
    if (stored == kEveryone || stored == kSystemAdmins) {
      refuse_built_in(stored, "it cannot be removed");
    }
    records.groups.erase(lower_case(name));
    for (auto& [key, user] : records.users) {
      set_member(user, stored, false);
      std::erase(user.ldap_groups, stored);
    }
    std::erase_if(records.rights, [&](const RightsRecord& rights) {
      return rights.subject.is_group && same_name(rights.subject.name, name);
    });
  });
}

NewToken Accounts::add_token(const std::string& user, const std::string& name,
                             std::optional<Duration> lifetime) {
  check_name(name, "token");
  const Time now = core_.home().now();
  if (lifetime && (*lifetime <= 0 || *lifetime > kOpenEnd - now)) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "A token lasts for a time such as 90d, or for ever if none is given.");
  }
  const Time expires = lifetime ? now + *lifetime : 0;
  const UserRecord owner = this->user(user);
  NewToken token{std::string(kTokenPrefix) + random_hex(kTokenBytes)};
  token.record = {random_hex(kIdBytes),
                  name,
                  now,
                  expires,
                  hash_secret(token.secret),
                  make_scram_keys(token.secret, owner.scram_salt, owner.scram_iterations)};
  change([&](AccessRecords& records) {
    std::vector<TokenRecord>& tokens = entry_named(records.users, user, "user").tokens;
    if (std::ranges::any_of(tokens, [&](const TokenRecord& other) { return same_name(other.name, name); })) {
      throw UserError(ErrorCode::kConflict, "{} already has a token '{}'. Choose another name.", owner.name,
                      name);
    }
    if (tokens.size() >= kMaxTokens) {
      throw UserError(ErrorCode::kLimitExceeded, "A user can have {} tokens. Revoke one first.", kMaxTokens);
    }
    tokens.push_back(token.record);
  });
  return token;
}

void Accounts::remove_token(const std::string& user, const std::string& name_or_id) {
  change([&](AccessRecords& records) {
    const auto is_it = [&](const TokenRecord& token) {
      return token.id == name_or_id || same_name(token.name, name_or_id);
    };
    if (std::erase_if(entry_named(records.users, user, "user").tokens, is_it) == 0) {
      throw UserError(ErrorCode::kNotFound, "{} has no token '{}'.", user, name_or_id);
    }
  });
}

std::vector<RightsRecord> Accounts::rights_in(const std::string& project) const {
  const std::string stored = core_.project(project)->name();
  std::vector<RightsRecord> rights = records().rights;
  std::erase_if(rights, [&](const RightsRecord& each) { return each.project != stored; });
  std::ranges::sort(rights, {}, [](const RightsRecord& each) {
    return std::pair(each.subject.is_group, lower_case(each.subject.name));
  });
  return rights;
}

std::vector<RightsRecord> Accounts::grants_in(const std::string& project) const {
  std::vector<RightsRecord> grants = rights_in(project);
  std::erase_if(grants, [](const RightsRecord& each) { return each.role == Role::kNone; });
  return grants;
}

void Accounts::grant(const std::string& project, const Subject& subject, Role role) {
  ensure(role != Role::kSystemAdmin, "a project cannot make system admins");
  const std::string stored = core_.project(project)->name();
  change([&](AccessRecords& records) { records.rights_of(stored, as_stored(records, subject)).role = role; });
}

void Accounts::change_rules(const std::string& project, const Subject& subject, const std::string& table,
                            const std::function<void(TableRules&)>& edit) {
  const std::shared_ptr<const Project> defined = core_.project(project);
  change([&](AccessRecords& records) {
    std::vector<TableRules>& all = records.rights_of(defined->name(), as_stored(records, subject)).rules;
    const auto is_its = [&](const TableRules& rules) { return same_name(rules.table, table); };
    const auto found = std::ranges::find_if(all, is_its);
    TableRules rules = found == all.end() ? TableRules{} : *found;
    edit(rules);
    rules.table = table;
    std::erase_if(all, is_its);
    if (!hides_nothing(rules)) {
      all.push_back(checked_rules(*defined, rules));
    }
  });
}

}  // namespace cubit::engine
