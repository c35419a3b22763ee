#include "storage/segment.hpp"

#include <numeric>

#include "measure/counts.hpp"
#include "storage/segment_writer.hpp"
#include "support/errors.hpp"

namespace cubit {
namespace {

/// One dimension of the even numbers and NULL, and one cuboid with a cell of one row for each.
class SegmentTest : public testing::Test {
 protected:
  void write(std::size_t values) {
    Column dictionary({TypeId::kBigInt});
    for (std::size_t value = 0; value < values; ++value) {
      dictionary.push_back(static_cast<std::int64_t>(value * 2));
    }
    dictionary.push_back({});
    std::vector<std::uint32_t> codes(dictionary.size());
    std::iota(codes.begin(), codes.end(), 0);
    const std::vector<StateSpec> states(1);
    Cells cells{KeyLayout(std::vector{codes.size()})};
    CellChunk& chunk = cells.chunks.emplace_back(cells.layout, states);
    chunk.keys.resize(codes.size());
    chunk.keys.put(cells.layout[0], 0, codes);
    chunk.states[0]->resize(codes.size());
    chunk.states[0]->add(nullptr, Rows::range(0, codes.size()), codes.data());

    const auto file = files->create("segment");
    storage::SegmentWriter writer(*file, 1, states);
    writer.write_dictionary(0, "n", dictionary);
    writer.write_cuboid("", {0}, cells);
    writer.finish({.rows = codes.size()});
  }

  /// Opens and verifies a copy of the segment after `change`.
  template <class Change>
  void verify_changed(Change change) {
    const auto original = files->map("segment");
    std::vector<std::byte> bytes(original->bytes().begin(), original->bytes().end());
    change(bytes);
    files->remove("copy");
    files->create("copy")->write_at(0, bytes);
    Control control;
    Segment::open(*files, "copy")->verify(control);
  }

  std::unique_ptr<FileSystem> files = make_memory_file_system();
};

TEST_F(SegmentTest, CodesKeepTheOrderOfValuesAcrossPagesAndBlocks) {
  write(5000);
  const auto segment = Segment::open(*files, "segment");
  const storage::Dictionary& dictionary = segment->dimensions().front();
  EXPECT_EQ(dictionary.size(), 5001);
  EXPECT_EQ(dictionary.lower_bound(std::int64_t{4096}), 2048);
  EXPECT_EQ(dictionary.upper_bound(std::int64_t{4096}), 2049);
  EXPECT_EQ(dictionary.lower_bound(std::int64_t{99'999}), 5000);

  storage::BlockReader reader;
  reader.open(segment->cuboids().front());
  reader.seek(2);
  Column values(dictionary.type());
  dictionary.decode(Rows::list({reader.codes(0), reader.size()}), values);
  EXPECT_TRUE(values.value(0) == Value(std::int64_t{8192}));
  EXPECT_TRUE(values.is_null(values.size() - 1));
  EXPECT_THAT(counts_of(reader.states(0)), testing::Each(1));
}

TEST_F(SegmentTest, StringsOfManyPagesAreFoundAtTheirCodes) {
  constexpr std::uint32_t kValues = 10'240;
  const auto text = [](std::uint32_t number) { return std::to_string(100'000 + number); };
  Column values({TypeId::kVarchar});
  for (std::uint32_t code = 0; code < kValues; ++code) {
    values.push_back(text(code * 2 + 1));
  }
  const auto file = files->create("strings");
  storage::SegmentWriter writer(*file, 1, std::vector<StateSpec>(1));
  writer.write_dictionary(0, "s", values);
  writer.finish({});
  const auto segment = Segment::open(*files, "strings");
  for (std::uint32_t number = 0; number <= kValues * 2; ++number) {
    ASSERT_EQ(segment->dimensions().front().lower_bound(text(number)), number / 2);
    ASSERT_EQ(segment->dimensions().front().upper_bound(text(number)), (number + 1) / 2);
  }
}

TEST_F(SegmentTest, EveryFlippedByteAndEveryCutIsFound) {
  write(50);
  verify_changed([](auto& /*bytes*/) {});
  for (std::size_t at = 0; at < files->map("segment")->bytes().size(); ++at) {
    const bool in_version = at >= storage::kMagic.size() && at < storage::kHeaderBytes;
    EXPECT_THAT([&] { verify_changed([&](auto& bytes) { bytes[at] ^= std::byte{0x10}; }); },
                test::fails_with(in_version ? ErrorCode::kNewerFormat : ErrorCode::kCorrupt, "copy"));
    EXPECT_THAT([&] { verify_changed([&](auto& bytes) { bytes.resize(at); }); },
                test::fails_with(ErrorCode::kCorrupt, "copy"));
  }
}

}  // namespace
}  // namespace cubit
