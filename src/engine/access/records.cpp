#include "engine/access/records.hpp"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <tuple>

#include "base/error.hpp"
#include "base/text.hpp"
#include "catalog/documents.hpp"

namespace cubit::engine {

// Unknown keys are ignored, and missing ones have their defaults.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ScramKeys, stored_key, server_key)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TokenRecord, id, name, created, expires, hash, scram)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(UserRecord, name, created, disabled, groups, tokens, stamp,
                                                password_hash, scram, scram_salt, scram_iterations,
                                                ldap_login, ldap_groups, absent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Subject, name, is_group)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TableRules, table, hidden, hidden_columns, row_conditions)

namespace {

using Json = nlohmann::json;

constexpr std::string_view kUserKind = "user";
constexpr std::string_view kGroupKind = "group";
constexpr std::string_view kRightsKind = "rights";
constexpr std::string_view kStateKind = "access";
constexpr const char* kRevision = "revision";
constexpr const char* kKey = "key";
constexpr std::size_t kRandomBytes = 16;

/// By kind, project and name.
using Texts = std::map<std::tuple<std::string_view, std::string, std::string>, std::string>;

std::string key_of(const Subject& subject) {
  return (subject.is_group ? "group:" : "user:") + lower_case(subject.name);
}

Texts texts_of(const AccessRecords& records) try {
  Texts texts;
  for (const auto& [key, user] : records.users) {
    texts[{kUserKind, "", key}] = Json(user).dump();
  }
  for (const auto& [key, name] : records.groups) {
    texts[{kGroupKind, "", key}] = Json{{"name", name}}.dump();
  }
  for (const RightsRecord& rights : records.rights) {
    if (rights.role != Role::kNone || !rights.rules.empty()) {
      texts[{kRightsKind, rights.project, key_of(rights.subject)}] =
          Json{{"subject", rights.subject}, {"role", name_of(rights.role)}, {"rules", rights.rules}}.dump();
    }
  }
  return texts;
} catch (const Json::type_error&) {
  throw UserError(ErrorCode::kInvalidArgument, "Names and conditions must be UTF-8 text.");
}

}  // namespace

std::vector<std::string> UserRecord::all_groups() const {
  std::vector<std::string> all = groups;
  for (const std::string& group : ldap_groups) {
    if (std::ranges::count(all, group) == 0) {
      all.push_back(group);
    }
  }
  all.emplace_back(kEveryone);
  return all;
}

bool UserRecord::is_in(std::string_view group) const {
  return std::ranges::any_of(all_groups(), [&](const std::string& own) { return same_name(own, group); });
}

const UserRecord* AccessRecords::find_user(std::string_view name) const {
  const auto found = users.find(lower_case(name));
  return found == users.end() ? nullptr : &found->second;
}

std::vector<std::string> AccessRecords::members_of(std::string_view group) const {
  std::vector<std::string> names;
  for (const auto& [key, user] : users) {
    if (user.is_in(group)) {
      names.push_back(user.name);
    }
  }
  return names;
}

RightsRecord& AccessRecords::rights_of(const std::string& project, const Subject& subject) {
  const auto found = std::ranges::find_if(rights, [&](const RightsRecord& each) {
    return each.project == project && key_of(each.subject) == key_of(subject);
  });
  return found == rights.end() ? rights.emplace_back(RightsRecord{project, subject}) : *found;
}

std::string load_access_revision(catalog::Reader& reader) {
  return catalog::find_document(reader, kStateKind, "", kRevision).value_or("");
}

AccessRecords load_access_records(catalog::Reader& reader) try {
  AccessRecords records{.revision = load_access_revision(reader),
                        .key = catalog::find_document(reader, kStateKind, "", kKey).value_or("")};
  for (const catalog::Document& document : catalog::list_documents(reader, kUserKind)) {
    records.users[document.name] = Json::parse(document.text).get<UserRecord>();
  }
  for (const catalog::Document& document : catalog::list_documents(reader, kGroupKind)) {
    records.groups[document.name] = Json::parse(document.text).at("name").get<std::string>();
  }
  for (const char* group : {kEveryone, kSystemAdmins}) {
    records.groups[lower_case(group)] = group;
  }
  for (const catalog::Document& document : catalog::list_documents(reader, kRightsKind)) {
    const Json rights = Json::parse(document.text);
    records.rights.push_back({document.project, rights.at("subject").get<Subject>(),
                              role_named(rights.at("role").get<std::string>()).value_or(Role::kNone),
                              rights.at("rules").get<std::vector<TableRules>>()});
  }
  return records;
} catch (const Json::exception&) {
  throw UserError(ErrorCode::kCorrupt, "The metastore's users or grants are damaged. Restore a backup.");
}

void store_access_records(catalog::Writer& writer, const AccessRecords& before, const AccessRecords& after) {
  const Texts old_texts = texts_of(before);
  const Texts new_texts = texts_of(after);
  if (old_texts == new_texts) {
    return;
  }
  for (const auto& [key, text] : old_texts) {
    if (const auto& [kind, project, name] = key; !new_texts.contains(key)) {
      catalog::remove_document(writer, kind, project, name);
    }
  }
  for (const auto& [key, text] : new_texts) {
    const auto& [kind, project, name] = key;
    if (const auto old = old_texts.find(key); old == old_texts.end() || old->second != text) {
      catalog::put_document(writer, kind, {project, name, text});
    }
  }
  if (before.key.empty()) {
    catalog::put_document(writer, kStateKind, {"", kKey, random_hex(kRandomBytes)});
  }
  renew_access_revision(writer);
}

void close_to_other_accounts(const std::string& metastore_path) {
  std::error_code not_ours;
  for (const std::string& file : {metastore_path, metastore_path + "-journal"}) {
    std::filesystem::permissions(file, std::filesystem::perms::others_all,
                                 std::filesystem::perm_options::remove, not_ours);
  }
}

void renew_access_revision(catalog::Writer& writer) {
  catalog::put_document(writer, kStateKind, {"", kRevision, random_hex(kRandomBytes)});
}

}  // namespace cubit::engine
