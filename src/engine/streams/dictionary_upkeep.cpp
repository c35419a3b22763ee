#include "engine/streams/dictionary_upkeep.hpp"

#include <algorithm>

#include "build/distinct/global_dictionary.hpp"
#include "engine/jobs/shared_dictionaries.hpp"

namespace cubit::engine {

void join_dictionary_chunks(Home& home, const Cube& cube, Control& control) {
  const auto listed = [&](catalog::Reader& reader) { return reader.dictionaries(cube.key); };
  for (const auto& [dictionary, files] : home.catalog().read(listed)) {
    const build::DictionaryStore::Chunks chunks = open_chunks(home, files);
    const std::size_t count = build::chunks_to_join(chunks);
    if (count == 0) {
      continue;
    }
    Drafts drafts(home);
    const std::string joined = drafts.write(kSegmentExtension, [&](WritableFile& file) {
      build::join_chunks(std::span(chunks).last(count), file, control);
    });
    home.catalog().write([&](catalog::Writer& writer) {
      const std::vector<std::string> current = listed(writer)[dictionary];
      if (std::ranges::mismatch(files, current).in1 == files.end()) {
        writer.replace_dictionary_chunks(cube.key.project, dictionary, files.size() - count,
                                         std::span(files).last(count), joined, home.now());
      }
    });
  }
}

}  // namespace cubit::engine
