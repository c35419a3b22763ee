#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "query/result_store.hpp"

namespace cubit::engine {

/// Results that processes share through memcached servers, spread by consistent hashing. Keys and values
/// are sealed with `secret`, so the servers and their other clients can neither read nor forge one.
/// A server that fails is a miss, within a few dozen milliseconds, and is then left alone for a while.
class Memcached final : public query::ResultStore {
 public:
  /// Connects to nothing yet. Throws UserError if a server is not "host:port" or libmemcached is missing.
  Memcached(std::span<const std::string> servers, const std::string& secret);
  ~Memcached() override;

  std::vector<Bytes> find(std::span<const std::string> keys) override;

  /// Returns at once: a background thread sends it, unless too much is waiting.
  void keep(const std::string& key, Bytes bytes) override;

  std::uint64_t failures() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cubit::engine
