#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "engine/access/records.hpp"
#include "engine/home/home.hpp"

namespace cubit::engine {

/// The roles and rules of `user` and of their groups, combined.
CallerPtr make_caller(const AccessRecords& records, const UserRecord& user, std::string credential = {});

/// One state of the records, indexed for signing in. It never changes, and any thread may use it.
/// A credential is a user's stamp or a token's id.
class Roster {
 public:
  explicit Roster(AccessRecords records);

  const AccessRecords& records() const { return records_; }

  /// Null unless the credential holds at `now`, and its user is active.
  CallerPtr caller_with(const std::string& credential, Time now) const;
  CallerPtr caller_with_token(std::string_view token, Time now) const;

 private:
  struct Holder {
    const UserRecord* user = nullptr;
    Time expires = 0;
    MadeOnce<CallerPtr> caller;
  };

  AccessRecords records_;
  std::unordered_map<std::string, Holder> holders_;
  std::unordered_map<std::string, std::string> token_ids_;  ///< By hash.
};

/// Keeps the latest roster of a home. Any thread may call any method.
class Rosters {
 public:
  explicit Rosters(Home& home);

  /// Takes no I/O.
  std::shared_ptr<const Roster> current() const;

  /// Loads the records again if they have changed. While the metastore is away, the known ones stay.
  std::shared_ptr<const Roster> update();

 private:
  Home& home_;
  std::mutex update_mutex_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Roster> current_;
};

}  // namespace cubit::engine
