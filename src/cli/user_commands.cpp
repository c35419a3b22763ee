#include <unistd.h>

#include <iostream>

#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/commands.hpp"
#include "cli/output/printer.hpp"
#include "cli/output/terminal.hpp"
#include "engine/access/accounts.hpp"
#include "engine/access/restricted.hpp"
#include "engine/core.hpp"
#include "engine/engine.hpp"

namespace cubit::cli {
namespace {

engine::Accounts accounts_of(engine::Engine& engine) { return engine::Accounts(engine.core()); }

engine::Subject subject_of(const Arguments& arguments) { return {arguments.name, arguments.access.is_group}; }
std::string type_of(const engine::Subject& subject) { return subject.is_group ? "group" : "user"; }
/// Never an argument, which other users of the machine could see.
std::string read_password() {
  if (::isatty(STDIN_FILENO) == 0) {
    std::string password;
    std::getline(std::cin, password);
    return password.ends_with('\r') ? password.substr(0, password.size() - 1) : password;
  }
  const auto ask = [](const char* prompt) {
    const char* typed = ::getpass(prompt);  // NOLINT(concurrency-mt-unsafe): one thread asks.
    return std::string(typed == nullptr ? "" : typed);
  };
  std::string password = ask("Password: ");
  if (ask("Again: ") != password) {
    throw UserError(ErrorCode::kInvalidArgument, "The two passwords differ. Nothing was changed.");
  }
  return password;
}

}  // namespace

int list_users(engine::Engine& engine, const Arguments& arguments) {
  Listing listing({{"name"},
                   {"system_admin", TypeId::kBoolean},
                   {"ldap", TypeId::kBoolean},
                   {"disabled", TypeId::kBoolean},
                   {"groups"}});
  for (const auto& [key, user] : accounts_of(engine).records().users) {
    listing.add({user.name, flag(user.is_in(engine::kSystemAdmins)), flag(user.is_ldap()),
                 flag(!user.is_active()), join(user.all_groups(), ", ")});
  }
  std::move(listing).print(arguments.format);
  return 0;
}

int add_user(engine::Engine& engine, const Arguments& arguments) {
  const AccessArguments& given = arguments.access;
  accounts_of(engine).add_user(arguments.name,
                               {.password = given.ldap ? std::nullopt : std::optional(read_password()),
                                .groups = given.names,
                                .system_admin = given.system_admin},
                               given.ldap);
  return done("Added user {}.", arguments.name);
}

int set_password(engine::Engine& engine, const Arguments& arguments) {
  const std::string name = accounts_of(engine).user(arguments.name).name;
  accounts_of(engine).change_user(name, {.password = read_password()});
  return done("Changed the password of {}.", name);
}

int enable_user(engine::Engine& engine, const Arguments& arguments) {
  accounts_of(engine).change_user(arguments.name, {.disabled = false});
  return done("Enabled user {}.", arguments.name);
}

int disable_user(engine::Engine& engine, const Arguments& arguments) {
  accounts_of(engine).change_user(arguments.name, {.disabled = true});
  return done("Disabled user {}.", arguments.name);
}

int remove_user(engine::Engine& engine, const Arguments& arguments) {
  accounts_of(engine).remove_user(arguments.name);
  return done("Removed user {}.", arguments.name);
}

int list_groups(engine::Engine& engine, const Arguments& arguments) {
  Listing listing({{"name"}, {"members"}});
  const engine::AccessRecords records = accounts_of(engine).records();
  for (const auto& [key, name] : records.groups) {
    listing.add({name, join(records.members_of(name), ", ")});
  }
  std::move(listing).print(arguments.format);
  return 0;
}

int add_group(engine::Engine& engine, const Arguments& arguments) {
  accounts_of(engine).add_group(arguments.name);
  return done("Added group {}.", arguments.name);
}

int join_group(engine::Engine& engine, const Arguments& arguments) {
  accounts_of(engine).set_membership(arguments.name, arguments.access.names, true);
  return done("Put {} in group {}.", join(arguments.access.names, ", "), arguments.name);
}

int leave_group(engine::Engine& engine, const Arguments& arguments) {
  accounts_of(engine).set_membership(arguments.name, arguments.access.names, false);
  return done("Took {} out of group {}.", join(arguments.access.names, ", "), arguments.name);
}

int remove_group(engine::Engine& engine, const Arguments& arguments) {
  accounts_of(engine).remove_group(arguments.name);
  return done("Removed group {}.", arguments.name);
}

int list_tokens(engine::Engine& engine, const Arguments& arguments) {
  Listing listing({{"user"}, {"name"}, {"created"}, {"expires"}});
  for (const auto& [key, user] : accounts_of(engine).records().users) {
    for (const engine::TokenRecord& token : user.tokens) {
      listing.add({user.name, token.name, format_time(token.created),
                   text_or_null(token.expires == 0 ? "" : format_time(token.expires))});
    }
  }
  std::move(listing).print(arguments.format);
  return 0;
}

int add_token(engine::Engine& engine, const Arguments& arguments) {
  const std::optional<std::string>& lifetime = arguments.access.lifetime;
  say(accounts_of(engine)
          .add_token(arguments.name, arguments.access.token,
                     lifetime ? std::optional(parse_duration(*lifetime)) : std::nullopt)
          .secret);
  return done("Keep this token now; it cannot be shown again.");
}

int revoke_token(engine::Engine& engine, const Arguments& arguments) {
  accounts_of(engine).remove_token(arguments.name, arguments.access.token);
  return done("Revoked token {} of {}.", arguments.access.token, arguments.name);
}

int list_grants(engine::Engine& engine, const Arguments& arguments) {
  Listing listing({{"type"}, {"name"}, {"role"}});
  for (const engine::RightsRecord& rights : accounts_of(engine).grants_in(arguments.project)) {
    listing.add({type_of(rights.subject), rights.subject.name, std::string(name_of(rights.role))});
  }
  std::move(listing).print(arguments.format);
  return 0;
}

int grant_role(engine::Engine& engine, const Arguments& arguments) {
  accounts_of(engine).grant(arguments.project, subject_of(arguments),
                            engine::parse_project_role(arguments.access.role));
  return done("Gave {} the {} role.", arguments.name, arguments.access.role);
}

int revoke_role(engine::Engine& engine, const Arguments& arguments) {
  accounts_of(engine).grant(arguments.project, subject_of(arguments), engine::Role::kNone);
  return done("Took away the role of {}.", arguments.name);
}

int list_rules(engine::Engine& engine, const Arguments& arguments) {
  const std::shared_ptr<const engine::Project> project = engine.core().project(arguments.project);
  Listing listing(
      {{"type"}, {"name"}, {"table"}, {"hidden", TypeId::kBoolean}, {"hidden_columns"}, {"rows"}, {"fault"}});
  for (const engine::RightsRecord& rights : accounts_of(engine).rights_in(arguments.project)) {
    for (const engine::TableRules& rules : rights.rules) {
      listing.add({type_of(rights.subject), rights.subject.name, rules.table, flag(rules.hidden),
                   text_or_null(join(rules.hidden_columns, ", ")),
                   text_or_null(join(rules.row_conditions, " OR ")),
                   text_or_null(engine::fault_of(*project, rules))});
    }
  }
  std::move(listing).print(arguments.format);
  return 0;
}

int set_rule(engine::Engine& engine, const Arguments& arguments) {
  const AccessArguments& given = arguments.access;
  if (!given.hide && given.names.empty() && !given.rows) {
    throw UserError(ErrorCode::kInvalidArgument, "Give --hide, --hide-columns or --rows.");
  }
  accounts_of(engine).change_rules(arguments.project, subject_of(arguments), given.table,
                                   [&](engine::TableRules& rules) {
                                     rules.hidden |= given.hide;
                                     if (!given.names.empty()) {
                                       rules.hidden_columns = given.names;
                                     }
                                     if (given.rows) {
                                       rules.row_conditions = {*given.rows};
                                     }
                                   });
  return done("Set the rules of {} for table {}.", arguments.name, given.table);
}

int lift_rule(engine::Engine& engine, const Arguments& arguments) {
  accounts_of(engine).change_rules(arguments.project, subject_of(arguments), arguments.access.table,
                                   [](engine::TableRules& rules) { rules = {}; });
  return done("Lifted the rules of {} for table {}.", arguments.name, arguments.access.table);
}

}  // namespace cubit::cli
