#include "engine/freshness/witness.hpp"

#include <algorithm>
#include <set>

#include "build/builder.hpp"
#include "engine/definitions/meaning.hpp"
#include "engine/freshness/records.hpp"

namespace cubit::engine {

void renew_witness(Home& home, const Cube& cube, const std::string& lookup_state, Drafts& drafts,
                   Control& control) {
  const std::string contents = contents_meaning(cube);
  std::vector<std::string> members;
  std::vector<std::string> others;
  std::set<std::string> files;
  for (const catalog::SegmentRecord& segment : read_records(home, cube).segments) {
    // A merge keeps only the columns that all its inputs have, so none may lack one that the cube uses.
    if (segment.lookups == lookup_state && segment.contents == contents) {
      members.push_back(segment.file);
      files.insert(segment.witness.empty() ? segment.file : segment.witness);
    } else {
      others.push_back(segment.file);
    }
  }
  if (files.size() < 2) {
    return;
  }
  std::vector<SegmentPtr> inputs;
  std::ranges::transform(files, std::back_inserter(inputs),
                         [&](const std::string& file) { return home.open_segment(file); });
  const BoundCube joins_only{.name = cube.name(), .model = cube.bound().model, .cuboids = {{}}};
  const std::string witness = drafts.write(kSegmentExtension, [&](WritableFile& file) {
    build::merge_segments(
        joins_only, inputs, file,
        {home.memory_bytes(), home.files(), home.segment_path(drafts.new_name(".spill")), control});
  });
  home.catalog().write([&](catalog::Writer& writer) {
    confirm_definition(writer, cube);
    writer.set_witness(members, witness);
    writer.set_witness(others, "");
  });
}

}  // namespace cubit::engine
