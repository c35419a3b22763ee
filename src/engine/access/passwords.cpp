#include "engine/access/passwords.hpp"

#include <algorithm>
#include <thread>

#include "base/text.hpp"
#include "engine/access/ldap.hpp"

namespace cubit::engine {
namespace {

constexpr std::size_t kKeyBytes = 16;
constexpr std::size_t kMaxVerdicts = 100'000;
constexpr int kMostWaiting = 256;
constexpr int kDirectoryCallsAtOnce = 8;

// A password that the directory refused may have been set there since.
constexpr Time kDirectoryRefusalLasts = 2000;

int hashes_at_once() { return static_cast<int>(std::clamp(std::thread::hardware_concurrency() / 2, 1U, 8U)); }

}  // namespace

std::string throttle_key(std::string_view user, std::string_view peer) {
  return lower_case(user.substr(0, kMaxNameBytes)).append(1, ':').append(peer);
}

Passwords::Passwords(Home& home, Rosters& rosters, Accounts& accounts, const std::optional<LdapOptions>& ldap)
    : home_(home),
      rosters_(rosters),
      accounts_(accounts),
      ldap_(ldap),
      key_(random_hex(kKeyBytes)),
      hashes_(hashes_at_once(), kMostWaiting),
      directory_calls_(kDirectoryCallsAtOnce, kMostWaiting) {}

std::string Passwords::digest_of(std::string_view user, std::string_view password) const {
  return hash_secret(fmt::format("{}{}:{}{}", key_, user.size(), lower_case(user), password));
}

std::optional<Passwords::Verdict> Passwords::verdict_on(const std::string& digest) const {
  const std::scoped_lock lock(mutex_);
  const auto found = verdicts_.find(digest);
  return found == verdicts_.end() ? std::nullopt : std::optional(found->second);
}

CallerPtr Passwords::recall(std::string_view user, std::string_view password, std::string_view peer) const {
  const Time now = home_.now();
  // If the right password passed meanwhile, a guesser would find it at the speed of the network.
  if (throttle_.is_waiting(throttle_key(user, peer), now)) {
    return nullptr;
  }
  const std::optional<Verdict> verdict = verdict_on(digest_of(user, password));
  return verdict && now < verdict->expires ? rosters_.current()->caller_with(verdict->credential, now)
                                           : nullptr;
}

CallerPtr Passwords::check(std::string_view user, std::string_view password, std::string_view peer) {
  const std::string digest = digest_of(user, password);
  const std::string guesser = throttle_key(user, peer);
  throttle_.check(guesser, home_.now());
  const std::shared_ptr<const Roster> roster = rosters_.current();

  std::unique_lock lock(mutex_);
  if (const auto other = pending_.find(digest); other != pending_.end()) {
    const std::shared_future<Verdict> outcome = other->second;
    lock.unlock();
    const std::string& credential = outcome.get().credential;
    return rosters_.current()->caller_with(credential, home_.now());
  }
  const auto known = verdicts_.find(digest);
  const bool is_new_guess = known == verdicts_.end();
  if (!is_new_guess && home_.now() < known->second.expires) {
    if (CallerPtr caller = roster->caller_with(known->second.credential, home_.now())) {
      return caller;
    }
    if (known->second.credential.empty() && known->second.revision == roster->records().revision) {
      lock.unlock();
      take_as_long_as_a_hash();
      return nullptr;
    }
  }
  if (is_new_guess) {
    throttle_.charge(guesser, home_.now());
  }
  std::packaged_task<Verdict()> task([&] { return decide(*roster, user, password, peer); });
  const std::shared_future<Verdict> outcome = pending_[digest] = task.get_future().share();
  lock.unlock();
  task();
  lock.lock();
  pending_.erase(digest);
  const Verdict& verdict = outcome.get();
  if (verdicts_.size() >= kMaxVerdicts) {
    verdicts_.clear();
  }
  verdicts_[digest] = verdict;
  if (is_new_guess && !verdict.credential.empty()) {
    throttle_.forgive(guesser);
  }
  return rosters_.current()->caller_with(verdict.credential, home_.now());
}

template <class Action>
auto Passwords::hashing(Action&& action) {
  return hashes_.pass([&] {
    const auto start = std::chrono::steady_clock::now();
    auto result = action();
    hash_time_ = std::chrono::steady_clock::now() - start;
    return result;
  });
}

Passwords::Verdict Passwords::decide(const Roster& roster, std::string_view user, std::string_view password,
                                     std::string_view peer) {
  const UserRecord* record = roster.records().find_user(user);
  if (ldap_ && (record == nullptr || record->is_ldap())) {
    const std::optional<DirectoryUser> found =
        directory_calls_.pass([&] { return ask_directory(user, password, peer); });
    const std::string credential = found ? credential_of(*found) : "";
    const Time lasts =
        credential.empty() ? kDirectoryRefusalLasts : std::chrono::milliseconds(ldap_->recheck).count();
    return {credential, roster.records().revision, home_.now() + lasts};
  }
  if (record == nullptr || record->is_ldap() || !record->is_active()) {
    take_as_long_as_a_hash();
  } else if (hashing([&] { return is_password(record->password_hash, password); })) {
    return {.credential = record->stamp};
  }
  return {.revision = roster.records().revision};
}

std::optional<DirectoryUser> Passwords::ask_directory(std::string_view user, std::string_view password,
                                                      std::string_view peer) {
  LdapConnection directory(ldap_.value());
  std::optional<DirectoryUser> found = directory.look_up(user);
  if (!found) {
    return std::nullopt;
  }
  // A directory takes many spellings of a name, which must not each earn guesses of their own.
  const bool is_alias = !same_name(found->name, user);
  const std::string guesser = throttle_key(found->name + ":alias", peer);
  if (is_alias) {
    throttle_.charge(guesser, home_.now());
  }
  if (!directory.accepts(*found, password)) {
    return std::nullopt;
  }
  if (is_alias) {
    throttle_.forgive(guesser);
  }
  return found;
}

/// Empty if they are disabled, or a local user has the name.
std::string Passwords::credential_of(const DirectoryUser& user) {
  accounts_.note_directory_users({&user, 1});
  const std::shared_ptr<const Roster> roster = rosters_.current();
  const UserRecord* record = roster->records().find_user(user.name);
  return record != nullptr && record->is_ldap() && record->is_active() ? record->stamp : "";
}

/// So that the time does not tell which names exist, while made-up ones cost no work.
void Passwords::take_as_long_as_a_hash() {
  if (hash_time_.load().count() == 0) {
    hashing([&] { return hash_password(key_); });
  } else {
    std::this_thread::sleep_for(hash_time_.load());
  }
}

}  // namespace cubit::engine
