#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace cubit::query {

/// Keeps what queries work out from dictionaries, dropping the least recently used past a bound.
/// Keys name dictionaries by content, so no entry ever goes stale. Any thread may use it.
class CodeCache {
 public:
  explicit CodeCache(std::size_t max_bytes, CodeCache* dictionaries = nullptr)
      : max_bytes_(max_bytes), dictionaries_(dictionaries) {}

  /// Where to keep what depends on the stored data alone, and on no query: unions of dictionaries, and the
  /// dictionaries of derived columns. It is this cache, unless another was given.
  CodeCache& dictionaries() { return dictionaries_ != nullptr ? *dictionaries_ : *this; }

  /// `make` gives a `T`, which has `bytes()`. A key is always used with the same type.
  template <class T, class Make>
  std::shared_ptr<const T> get(const std::string& key, Make&& make) {
    std::shared_ptr<const T> value = std::static_pointer_cast<const T>(find(key));
    if (!value) {
      value = std::make_shared<const T>(make());
      keep(key, value, value->bytes());
    }
    return value;
  }

  /// The two halves of `get`. Keeping replaces what the key had.
  std::shared_ptr<const void> find(const std::string& key);
  void keep(const std::string& key, std::shared_ptr<const void> value, std::size_t bytes);

  std::size_t bytes();
  void clear();

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const void> value;
    std::size_t bytes;
  };

  void forget(std::list<Entry>::iterator entry);

  std::size_t max_bytes_;
  CodeCache* dictionaries_;
  std::mutex mutex_;
  std::size_t bytes_ = 0;
  std::list<Entry> entries_;  ///< The most recently used first.
  std::unordered_map<std::string_view, std::list<Entry>::iterator> by_key_;
};

}  // namespace cubit::query
