#include "engine/access/roster.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace cubit::engine {
namespace {

void add_sorted(std::vector<std::string>& all, const std::vector<std::string>& more) {
  all.insert(all.end(), more.begin(), more.end());
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
}

void add_rules(std::vector<TableRules>& all, const TableRules& more) {
  const std::string table = lower_case(more.table);
  auto place =
      std::ranges::lower_bound(all, table, {}, [](const TableRules& each) { return lower_case(each.table); });
  if (place == all.end() || !same_name(place->table, table)) {
    place = all.insert(place, {.table = more.table});
  }
  place->hidden |= more.hidden;
  add_sorted(place->hidden_columns, more.hidden_columns);
  add_sorted(place->row_conditions, more.row_conditions);
}

std::string fingerprint_of(const std::vector<TableRules>& rules) {
  std::string text;
  for (const TableRules& table : rules) {
    text += fmt::format("table {} {}", quote_text(table.table), table.hidden);
    for (const std::string& column : table.hidden_columns) {
      text += " column " + quote_text(column);
    }
    for (const std::string& condition : table.row_conditions) {
      text += " rows " + quote_text(condition);
    }
  }
  return text.empty() ? "" : hash_secret(text);
}

}  // namespace

CallerPtr make_caller(const AccessRecords& records, const UserRecord& user, std::string credential) {
  std::vector<std::string> groups = user.all_groups();
  const auto concerns_user = [&](const Subject& subject) {
    const auto is_it = [&](const std::string& name) { return same_name(name, subject.name); };
    return subject.is_group ? std::ranges::any_of(groups, is_it) : is_it(user.name);
  };
  std::map<std::string, ProjectRights> projects;
  for (const RightsRecord& given : records.rights) {
    if (concerns_user(given.subject)) {
      ProjectRights& rights = projects[lower_case(given.project)];
      rights.role = std::max(rights.role, given.role);
      for (const TableRules& rules : given.rules) {
        add_rules(rights.rules, rules);
      }
    }
  }
  for (auto& [project, rights] : projects) {
    if (rights.role >= Role::kProjectAdmin) {
      rights.rules.clear();
    }
    rights.fingerprint = fingerprint_of(rights.rules);
  }
  return std::make_shared<Caller>(user.name, std::move(groups), user.is_in(kSystemAdmins),
                                  std::move(projects), std::move(credential));
}

Roster::Roster(AccessRecords records) : records_(std::move(records)) {
  for (const auto& [key, user] : records_.users) {
    if (!user.is_active()) {
      continue;
    }
    holders_[user.stamp].user = &user;
    for (const TokenRecord& token : user.tokens) {
      Holder& holder = holders_[token.id];
      holder.user = &user;
      holder.expires = token.expires;
      token_ids_[token.hash] = token.id;
    }
  }
}

CallerPtr Roster::caller_with(const std::string& credential, Time now) const {
  const auto found = holders_.find(credential);
  if (found == holders_.end() || (found->second.expires != 0 && found->second.expires <= now)) {
    return nullptr;
  }
  return found->second.caller.get(
      [&] { return std::make_unique<CallerPtr>(make_caller(records_, *found->second.user, credential)); });
}

CallerPtr Roster::caller_with_token(std::string_view token, Time now) const {
  const auto found = token.starts_with(kTokenPrefix) ? token_ids_.find(hash_secret(token)) : token_ids_.end();
  return found == token_ids_.end() ? nullptr : caller_with(found->second, now);
}

Rosters::Rosters(Home& home) : home_(home) {
  home.create();
  current_ = std::make_shared<Roster>(home.catalog().read(load_access_records));
}

std::shared_ptr<const Roster> Rosters::current() const {
  const std::scoped_lock lock(mutex_);
  return current_;
}

std::shared_ptr<const Roster> Rosters::update() {
  const std::scoped_lock updating(update_mutex_);
  std::shared_ptr<const Roster> known = current();
  try {
    if (home_.catalog().read(load_access_revision) == known->records().revision) {
      return known;
    }
    auto fresh = std::make_shared<const Roster>(home_.catalog().read(load_access_records));
    const std::scoped_lock lock(mutex_);
    return current_ = std::move(fresh);
  } catch (const UserError&) {
    return known;
  }
}

}  // namespace cubit::engine
