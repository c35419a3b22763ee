#include "engine/jobs/shared_dictionaries.hpp"

#include <algorithm>

#include "base/isolate.hpp"

namespace cubit::engine {

build::DictionaryStore::Chunks open_chunks(Home& home, std::span<const std::string> files) {
  build::DictionaryStore::Chunks chunks;
  for (const std::string& file : files) {
    chunks.push_back(home.open_segment(file));
  }
  return chunks;
}

// A purge of the cube can take the dictionary away, and ids from before that mean nothing in its successor.
// Later chunks may be joined, but the first stays for as long as the dictionary does.
const std::vector<std::string>& SharedDictionaries::catch_up(catalog::Reader& reader,
                                                             const std::string& dictionary) {
  catalog::DictionaryFiles listed = reader.dictionaries(cube_);
  std::vector<std::string>& known = known_[dictionary];
  if (!listed.contains(dictionary) ||
      (!known.empty() && (listed[dictionary].empty() || listed[dictionary].front() != known.front()))) {
    throw Outdated();
  }
  return known = std::move(listed[dictionary]);
}

build::DictionaryStore::Chunks SharedDictionaries::chunks(const std::string& dictionary) {
  const std::scoped_lock lock(mutex_);
  if (!known_.contains(dictionary)) {
    home_.catalog().write([&](catalog::Writer& writer) { writer.use_dictionary(cube_, dictionary); });
  }
  return open_chunks(
      home_, home_.catalog().read([&](catalog::Reader& reader) { return catch_up(reader, dictionary); }));
}

bool SharedDictionaries::add(const std::string& dictionary, std::size_t position,
                             const std::function<void(WritableFile&)>& write) {
  const std::scoped_lock lock(mutex_);
  std::string file;
  // Writing runs in parallel, and a task that it took up meanwhile might want the lock.
  isolate([&] { file = drafts_.write(kSegmentExtension, write); });
  return home_.catalog().write([&](catalog::Writer& writer) {
    const std::vector<std::string> before = known_[dictionary];
    const bool is_next = catch_up(writer, dictionary) == before && before.size() == position;
    if (is_next) {
      writer.add_dictionary_chunk(cube_.project, dictionary, position, file);
    }
    return is_next;
  });
}

}  // namespace cubit::engine
