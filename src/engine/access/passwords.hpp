#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "engine/access/accounts.hpp"
#include "engine/access/ldap_options.hpp"
#include "engine/access/roster.hpp"
#include "engine/access/throttle.hpp"
#include "engine/access/turnstile.hpp"

namespace cubit::engine {

/// Checks passwords against their hashes or the directory, and remembers the verdicts under a key that only
/// this process has. Guesses are slowed for one name from one address, so a stranger elsewhere locks nobody
/// out; the same wrong password, sent again and again by a forgotten script, is one guess.
/// Any thread may call any method. The arguments must outlive this.
class Passwords {
 public:
  Passwords(Home& home, Rosters& rosters, Accounts& accounts, const std::optional<LdapOptions>& ldap);

  /// Null unless the password is remembered as right.
  CallerPtr recall(std::string_view user, std::string_view password, std::string_view peer) const;

  /// Null if it is wrong. Throws UserError(kBusy), or kUnavailable if the directory cannot be asked.
  CallerPtr check(std::string_view user, std::string_view password, std::string_view peer);

 private:
  struct Verdict {
    std::string credential;  ///< Empty if the password is wrong.
    std::string revision;    ///< Of the records that it was wrong by.
    Time expires = kOpenEnd;
  };

  std::string digest_of(std::string_view user, std::string_view password) const;
  std::optional<Verdict> verdict_on(const std::string& digest) const;
  Verdict decide(const Roster& roster, std::string_view user, std::string_view password,
                 std::string_view peer);
  std::optional<DirectoryUser> ask_directory(std::string_view user, std::string_view password,
                                             std::string_view peer);
  std::string credential_of(const DirectoryUser& user);
  void take_as_long_as_a_hash();

  template <class Action>
  auto hashing(Action&& action);

  Home& home_;
  Rosters& rosters_;
  Accounts& accounts_;
  const std::optional<LdapOptions>& ldap_;
  std::string key_;
  Throttle throttle_;
  Turnstile hashes_;
  Turnstile directory_calls_;
  std::atomic<std::chrono::steady_clock::duration> hash_time_{};

  mutable std::mutex mutex_;  ///< Guards the rest, which is keyed by digests.
  std::unordered_map<std::string, Verdict> verdicts_;
  std::unordered_map<std::string, std::shared_future<Verdict>> pending_;
};

/// What a Throttle counts failures under.
std::string throttle_key(std::string_view user, std::string_view peer);

}  // namespace cubit::engine
