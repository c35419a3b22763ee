#include "build/shares.hpp"

#include <map>

#include "base/parallel.hpp"

namespace cubit::build {
namespace {

void copy_dictionary(const storage::Dictionary& dictionary, std::size_t index,
                     storage::SegmentWriter& writer) {
  storage::SegmentWriter::DictionaryWriter values(writer, index, dictionary.meaning(), dictionary.type());
  for (std::size_t page = 0; page * kBlockSize < dictionary.value_count(); ++page) {
    values.add(dictionary.read_page(page));
  }
  Column null(dictionary.type());
  dictionary.decode(Rows::range(dictionary.value_count(), dictionary.size() - dictionary.value_count()),
                    null);
  values.add(null);
  values.finish();
}

}  // namespace

Summary join_shares(std::span<const std::shared_ptr<const Segment>> shares, WritableFile& file,
                    Control& control) {
  const Segment& first = *shares.front();
  storage::SegmentWriter writer(file, first.dimensions().size(),
                                {first.states().begin(), first.states().end()});
  parallel_for(first.dimensions().size(),
               [&](std::size_t i) { copy_dictionary(first.dimensions()[i], i, writer); });

  using Name = std::pair<std::string, std::vector<std::uint32_t>>;
  std::map<Name, std::vector<const storage::StoredCuboid*>> by_name;
  for (std::size_t share = 0; share < shares.size(); ++share) {
    for (const auto cuboids : {shares[share]->cuboids(), shares[share]->lookups()}) {
      for (const storage::StoredCuboid& cuboid : cuboids) {
        auto& pieces = by_name[{cuboid.lookup(), {cuboid.dimensions().begin(), cuboid.dimensions().end()}}];
        ensure(pieces.size() == share, "the shares of a merge differ in their cuboids");
        pieces.push_back(&cuboid);
      }
    }
  }
  const std::vector<std::pair<Name, std::vector<const storage::StoredCuboid*>>> cuboids(by_name.begin(),
                                                                                        by_name.end());
  control.begin_step("gather cuboids", cuboids.size(), "cuboids");
  parallel_for(cuboids.size(), [&](std::size_t i) {
    const auto& [name, pieces] = cuboids[i];
    std::vector<storage::BlockIndex> runs;
    for (const storage::StoredCuboid* piece : pieces) {
      control.check();
      runs.push_back(writer.copy_cells(*piece));
    }
    writer.add_cuboid(name.first, name.second, runs);
    control.advance(1);
  });
  return writer.finish(first.source());
}

}  // namespace cubit::build
