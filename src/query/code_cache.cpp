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
  if (bytes > max_bytes_) {
    return;
  }
  if (const auto known = by_key_.find(key); known != by_key_.end()) {
    forget(known->second);
  }
  for (bytes_ += bytes; bytes_ > max_bytes_;) {
    forget(std::prev(entries_.end()));
  }
  entries_.push_front({key, std::move(value), bytes});
  by_key_.emplace(entries_.front().key, entries_.begin());
}

void CodeCache::forget(std::list<Entry>::iterator entry) {
  bytes_ -= entry->bytes;
  by_key_.erase(entry->key);
  entries_.erase(entry);
}

std::size_t CodeCache::bytes() {
  const std::scoped_lock lock(mutex_);
  return bytes_;
}

void CodeCache::clear() {
  const std::scoped_lock lock(mutex_);
  while (!entries_.empty()) {
    forget(entries_.begin());
  }
}

}  // namespace cubit::query
