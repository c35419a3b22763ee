#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>

namespace cubit::engine {

/// Remembers values whose keys say all that they depend on, so that they outlast a snapshot. A value is
/// forgotten once it has gone unused for a whole generation, or when the weights pass the bound.
/// Any thread may call any method.
template <class T>
class Memo {
 public:
  explicit Memo(std::uint64_t max_weight) : max_weight_(max_weight) {}

  template <class Make, class Weigh>
  T get(const std::string& key, Make&& make, Weigh&& weigh) {
    std::unique_lock lock(mutex_);
    if (const auto found = entries_.find(key); found != entries_.end()) {
      found->second.used = true;
      return found->second.value;
    }
    lock.unlock();
    T value = make();
    const std::uint64_t weight = weigh(value);
    lock.lock();
    if (weight_ + weight > max_weight_) {
      entries_.clear();
      weight_ = 0;
    }
    if (weight <= max_weight_ && entries_.emplace(key, Entry{value, weight}).second) {
      weight_ += weight;
    }
    return value;
  }

  /// For values that all weigh 1.
  template <class Make>
  T get(const std::string& key, Make&& make) {
    return get(key, make, [](const T&) { return 1; });
  }

  void next_generation() {
    const std::scoped_lock lock(mutex_);
    std::erase_if(entries_, [](const auto& entry) { return !entry.second.used; });
    weight_ = 0;
    for (auto& [key, entry] : entries_) {
      entry.used = false;
      weight_ += entry.weight;
    }
  }

 private:
  struct Entry {
    T value;
    std::uint64_t weight;
    bool used = true;
  };

  std::mutex mutex_;
  std::unordered_map<std::string, Entry> entries_;
  std::uint64_t weight_ = 0;
  std::uint64_t max_weight_;
};

}  // namespace cubit::engine
