#include "engine/access/access.hpp"

#include <thread>

#include "base/pause.hpp"
#include "base/text.hpp"
#include "engine/access/ldap.hpp"
#include "engine/access/passwords.hpp"
#include "engine/access/sessions.hpp"
#include "engine/core.hpp"

namespace cubit::engine {
namespace {

constexpr std::size_t kGeneratedPasswordBytes = 12;

CallerPtr required(CallerPtr caller, std::string_view refusal) {
  if (!caller) {
    throw UserError(ErrorCode::kUnauthenticated, "{}", refusal);
  }
  return caller;
}

constexpr std::string_view kWrongPassword =
    "The user name or the password is wrong, or the user is disabled.";

/// A thread that runs `action` after every `interval`.
std::jthread repeating(std::chrono::milliseconds interval,
                       std::function<void(const std::stop_token&)> action) {
  return std::jthread([interval, action = std::move(action)](const std::stop_token& stop) {
    while (pause_for(stop, interval)) {
      action(stop);
    }
  });
}

}  // namespace

struct Access::Impl {
  Impl(Core& core, AccessOptions settings)
      : home(core.home()),
        options(std::move(settings)),
        rosters(home),
        accounts(core, [this] { rosters.update(); }),
        passwords(home, rosters, accounts, options.ldap),
        sessions(home, options.session_idle),
        watcher(repeating(options.refresh, [this](const std::stop_token&) { rosters.update(); })) {
    if (options.ldap) {
      check_ldap_options(*options.ldap);
      directory_watcher =
          repeating(options.ldap->recheck, [this](const std::stop_token& stop) { follow_directory(stop); });
    }
  }

  /// Sessions, tokens and open connections send no password, so nothing else would show that their user has
  /// left a group, or the directory.
  void follow_directory(const std::stop_token& stop) try {
    if (const std::vector<DirectoryUser> users = ask_directory(stop); !users.empty()) {
      accounts.note_directory_users(users);
    }
  } catch (const UserError&) {  // NOLINT(bugprone-empty-catch): what is known stays until the next round.
  }

  /// A search that fails for one user, as when they pass a size limit, must not keep the others' rights
  /// alive.
  std::vector<DirectoryUser> ask_directory(const std::stop_token& stop) {
    const std::shared_ptr<const Roster> roster = rosters.current();
    std::optional<LdapConnection> directory;
    std::vector<DirectoryUser> users;
    for (const auto& [key, user] : roster->records().users) {
      if (!user.is_ldap() || stop.stop_requested()) {
        continue;
      }
      try {
        const std::optional<DirectoryUser> found =
            (directory ? *directory : directory.emplace(options.ldap.value())).look_up(user.ldap_login);
        users.push_back(found && same_name(found->name, user.name)
                            ? *found
                            : DirectoryUser{.name = user.name, .login = user.ldap_login, .absent = true});
      } catch (const UserError&) {
        if (!directory) {
          break;
        }
        directory.reset();
      }
    }
    return users;
  }

  /// What `find(roster)` gives. A miss may be of something that another process has only just made.
  template <class Find>
  CallerPtr find_or_reload(Find&& find) {
    CallerPtr caller = find(*rosters.current());
    return caller ? caller : find(*rosters.update());
  }

  Home& home;
  AccessOptions options;
  Rosters rosters;
  Accounts accounts;
  Passwords passwords;
  Sessions sessions;
  Throttle scram_throttle;
  std::jthread watcher;
  std::jthread directory_watcher;
};

Access::Access(Core& core, AccessOptions options) : impl_(std::make_unique<Impl>(core, std::move(options))) {}
Access::~Access() = default;

Accounts& Access::accounts() { return impl_->accounts; }

std::optional<std::string> Access::create_first_admin(const std::string& password) {
  const std::string chosen = password.empty() ? random_hex(kGeneratedPasswordBytes) : password;
  return impl_->accounts.add_first_admin(chosen) && password.empty() ? std::optional(chosen) : std::nullopt;
}

CallerPtr Access::sign_in_if_known(std::string_view user, std::string_view password, std::string_view peer) {
  if (CallerPtr caller = impl_->rosters.current()->caller_with_token(password, impl_->home.now())) {
    return same_name(caller->name(), user) ? caller : nullptr;
  }
  return impl_->passwords.recall(user, password, peer);
}

CallerPtr Access::sign_in(std::string_view user, std::string_view password, std::string_view peer) {
  if (CallerPtr caller = sign_in_if_known(user, password, peer)) {
    return caller;
  }
  if (!is_valid_name(user) || password.empty() || password.size() > kMaxPasswordBytes) {
    return required(nullptr, kWrongPassword);
  }
  if (CallerPtr caller = impl_->rosters.update()->caller_with_token(password, impl_->home.now())) {
    return required(same_name(caller->name(), user) ? caller : nullptr, kWrongPassword);
  }
  return required(impl_->passwords.check(user, password, peer), kWrongPassword);
}

CallerPtr Access::sign_in_with_token(std::string_view token) {
  return required(impl_->find_or_reload([&](const Roster& roster) {
    return roster.caller_with_token(token, impl_->home.now());
  }),
                  "The API token is wrong, revoked or expired, or its user is disabled.");
}

std::string Access::open_session(const CallerPtr& caller) {
  return impl_->sessions.open(refresh(caller)->credential());
}

CallerPtr Access::resume_session(std::string_view secret) {
  const std::string credential = impl_->sessions.resume(secret, impl_->rosters.current()->records().revision);
  return required(impl_->find_or_reload([&](const Roster& roster) {
    return roster.caller_with(credential, impl_->home.now());
  }),
                  "The session has ended. Sign in again.");
}

void Access::close_session(std::string_view secret) {
  impl_->sessions.close(secret);
  impl_->rosters.update();
}

ScramChallenge Access::scram_challenge(std::string_view user) {
  const std::shared_ptr<const Roster> roster = impl_->rosters.update();
  const UserRecord* record = roster->records().find_user(user);
  if (record != nullptr) {
    return ScramChallenge{bytes_of_hex(record->scram_salt), record->scram_iterations};
  }
  const std::string made_up = hash_secret(lower_case(user), roster->records().key);
  return ScramChallenge{bytes_of_hex(made_up).substr(0, kSaltBytes), kScramIterations};
}

ScramOutcome Access::sign_in_with_scram(std::string_view user, std::string_view auth_message,
                                        std::string_view proof, std::string_view peer) {
  const std::shared_ptr<const Roster> roster = impl_->rosters.current();
  const Time now = impl_->home.now();
  const auto try_with = [&](const ScramKeys& keys, const std::string& credential) {
    const std::optional<std::string> signature = check_scram_proof(keys, auth_message, proof);
    return signature ? ScramOutcome{roster->caller_with(credential, now), *signature} : ScramOutcome{};
  };
  const UserRecord nobody;
  const UserRecord* found = roster->records().find_user(user);
  const UserRecord& record = found == nullptr ? nobody : *found;
  for (const TokenRecord& token : record.tokens) {
    if (ScramOutcome outcome = try_with(token.scram, token.id); outcome.caller) {
      return outcome;
    }
  }
  const std::string guesser = throttle_key(user, peer);
  impl_->scram_throttle.check(guesser, now);
  ScramOutcome outcome = try_with(record.scram, record.stamp);
  if (!outcome.caller) {
    impl_->scram_throttle.charge(guesser, now);
  }
  required(outcome.caller, kWrongPassword);
  return outcome;
}

CallerPtr Access::refresh(const CallerPtr& caller) {
  ensure(caller != nullptr, "the home's owner never signs in");
  return required(impl_->rosters.current()->caller_with(caller->credential(), impl_->home.now()),
                  "The password or token that you signed in with no longer holds. Sign in again.");
}

}  // namespace cubit::engine
