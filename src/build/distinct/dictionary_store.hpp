#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "storage/segment.hpp"

namespace cubit::build {

/// Keeps global dictionaries, each a list of immutable chunks that only grows. Any thread may call any
/// method.
class DictionaryStore {
 public:
  using Chunks = std::vector<std::shared_ptr<const Segment>>;

  virtual ~DictionaryStore() = default;

  /// Oldest first. Each call gives all the values that the one before did, in their order, if in fewer
  /// chunks.
  virtual Chunks chunks(const std::string& dictionary) = 0;

  /// Makes what `write` writes the chunk at `position`, as lasting as the segments that will use it; or gives
  /// false, changing nothing, if another writer has changed the chunks.
  virtual bool add(const std::string& dictionary, std::size_t position,
                   const std::function<void(WritableFile&)>& write) = 0;
};

/// Extends dictionaries in memory, where nobody else sees it. A query numbers new values this way.
class PrivateDictionaries final : public DictionaryStore {
 public:
  /// `start` gives a dictionary's first chunks, and is asked once for each.
  explicit PrivateDictionaries(std::function<Chunks(const std::string&)> start = {})
      : start_(std::move(start)) {}

  Chunks chunks(const std::string& dictionary) override;
  bool add(const std::string& dictionary, std::size_t position,
           const std::function<void(WritableFile&)>& write) override;

 private:
  Chunks& list_of(const std::string& dictionary);

  std::function<Chunks(const std::string&)> start_;
  std::mutex mutex_;
  std::map<std::string, Chunks> lists_;
};

}  // namespace cubit::build
