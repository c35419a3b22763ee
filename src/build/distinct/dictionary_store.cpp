#include "build/distinct/dictionary_store.hpp"

namespace cubit::build {

DictionaryStore::Chunks& PrivateDictionaries::list_of(const std::string& dictionary) {
  if (start_ && !lists_.contains(dictionary)) {
    lists_[dictionary] = start_(dictionary);
  }
  return lists_[dictionary];
}

DictionaryStore::Chunks PrivateDictionaries::chunks(const std::string& dictionary) {
  const std::scoped_lock lock(mutex_);
  return list_of(dictionary);
}

bool PrivateDictionaries::add(const std::string& dictionary, std::size_t position,
                              const std::function<void(WritableFile&)>& write) {
  const std::unique_ptr<FileSystem> memory = make_memory_file_system();
  write(*memory->create(dictionary));
  const std::scoped_lock lock(mutex_);
  Chunks& list = list_of(dictionary);
  if (list.size() != position) {
    return false;
  }
  list.push_back(Segment::open(*memory, dictionary));
  return true;
}

}  // namespace cubit::build
