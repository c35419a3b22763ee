#pragma once

#include "build/distinct/dictionary_store.hpp"
#include "engine/home/drafts.hpp"

namespace cubit::engine {

/// The global dictionaries of a project, as one job of one cube uses them. The metastore lists each one's
/// chunks, so a chunk is committed by a transaction of its own, after its file is durable and before any
/// segment that uses it. A chunk whose build then fails stays, and only saves the next build some work.
class SharedDictionaries final : public build::DictionaryStore {
 public:
  /// The arguments must outlive it.
  SharedDictionaries(Home& home, const catalog::CubeKey& cube, Drafts& drafts)
      : home_(home), cube_(cube), drafts_(drafts) {}

  Chunks chunks(const std::string& dictionary) override;
  bool add(const std::string& dictionary, std::size_t position,
           const std::function<void(WritableFile&)>& write) override;

 private:
  const std::vector<std::string>& catch_up(catalog::Reader& reader, const std::string& dictionary);

  Home& home_;
  const catalog::CubeKey& cube_;
  Drafts& drafts_;
  std::mutex mutex_;
  catalog::DictionaryFiles known_;
};

/// Throws Outdated if the dictionary has been removed since its files were listed.
build::DictionaryStore::Chunks open_chunks(Home& home, std::span<const std::string> files);

}  // namespace cubit::engine
