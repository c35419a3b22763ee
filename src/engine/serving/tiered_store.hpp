#pragma once

#include <atomic>
#include <memory>

#include "engine/home/home.hpp"
#include "engine/serving/memcached.hpp"
#include "engine/serving/options.hpp"
#include "query/code_cache.hpp"

namespace cubit::engine {

struct ServingCounters;

/// Results in this process's memory and, behind that, in memcached if there is any.
class TieredStore final : public query::ResultStore {
 public:
  TieredStore(Home& home, const ServingOptions& options);

  std::vector<Bytes> find(std::span<const std::string> keys) override;
  void keep(const std::string& key, Bytes bytes) override;

  /// Anything larger is not kept.
  std::size_t max_value_bytes() const { return max_value_bytes_; }

  void count(ServingCounters& counters);
  void clear() { memory_.clear(); }

 private:
  std::size_t max_value_bytes_;
  query::CodeCache memory_;
  std::unique_ptr<Memcached> shared_;
  std::atomic<std::uint64_t> hits_ = 0;
  std::atomic<std::uint64_t> misses_ = 0;
  std::atomic<std::uint64_t> shared_hits_ = 0;
};

}  // namespace cubit::engine
