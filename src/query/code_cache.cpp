#include "query/code_cache.hpp"

namespace cubit::query {

std::shared_ptr<const void> CodeCache::find(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) {
    return nullptr;
  }
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->value;
}

void CodeCache::keep(const std::string& key, std::shared_ptr<const void> value, std::size_t bytes) {
  constexpr std::size_t kEntryBytes = 512;
  bytes += key.size() + kEntryBytes;
  const std::scoped_lock lock(mutex_);
  if (bytes > max_bytes_ || by_key_.contains(key)) {
    return;
  }
  for (bytes_ += bytes; bytes_ > max_bytes_; entries_.pop_back()) {
    bytes_ -= entries_.back().bytes;
    by_key_.erase(entries_.back().key);
  }
  entries_.push_front({key, std::move(value), bytes});
  by_key_.emplace(entries_.front().key, entries_.begin());
}

}  // namespace cubit::query
