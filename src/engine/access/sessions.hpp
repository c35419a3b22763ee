#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "engine/home/home.hpp"

namespace cubit::engine {

/// Sessions live in the metastore, under the hashes of their secrets, so that every process accepts them.
/// One that is in use costs a write a minute. Any thread may call any method.
class Sessions {
 public:
  Sessions(Home& home, std::chrono::seconds idle);

  /// Returns the secret.
  std::string open(const std::string& credential);

  /// The credential that opened it; empty if it has ended. What was read under another `revision` of the
  /// access records is read again.
  std::string resume(std::string_view secret, const std::string& revision);

  void close(std::string_view secret);

 private:
  struct Session {
    std::string credential;
    Time last_used = 0;
    std::string revision;
  };

  static Session parse(const std::string& text);
  static void store(catalog::Writer& writer, const std::string& hash, const Session& session);
  std::optional<Session> load_and_touch(const std::string& hash, Time now);
  void remove_old(catalog::Writer& writer, const std::string& credential, Time now) const;

  Home& home_;
  Time idle_;
  Time touch_interval_;
  std::mutex mutex_;
  std::unordered_map<std::string, Session> known_;  ///< By hash.
};

}  // namespace cubit::engine
