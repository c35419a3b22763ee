#include "build/distinct/global_dictionary.hpp"

#include <gmock/gmock.h>

#include <set>
#include <thread>

#include "base/codec/integers.hpp"

namespace cubit::build {
namespace {

constexpr Type kText{TypeId::kVarchar};
using Ids = std::map<int, std::uint32_t>;

/// Numbers the texts of the numbers in [first, end), as one run of a build would.
Ids number(DictionaryStore& store, int first, int end) {
  SharedEncoder encoder(kText);
  SharedEncoder::Client client(encoder);
  Ids ids;
  for (int value = first; value < end; ++value) {
    Column text(kText);
    text.push_back(std::to_string(value));
    Block<std::uint32_t> code;
    client.encode(text, Rows::range(0, 1), code.data());
    ids[value] = code[0];
  }
  Control control;
  const Buffer<std::uint32_t> final_ids = GlobalDictionary(store, "name", kText).number(encoder, control);
  for (auto& [value, id] : ids) {
    id = final_ids[id];
  }
  return ids;
}

/// Each value has one id in all of them, and the ids are consecutive.
void expect_one_numbering(const std::vector<Ids>& runs) {
  Ids all;
  std::set<std::uint32_t> used;
  for (const Ids& run : runs) {
    for (const auto& [value, id] : run) {
      ASSERT_EQ(all.emplace(value, id).first->second, id) << value;
      used.insert(id);
    }
  }
  EXPECT_EQ(used.size(), all.size());
  EXPECT_EQ(*used.rbegin(), GlobalDictionary::kWindowIds + all.size() - 1);
}

/// Lets another writer in, once, between reading the chunks and adding one.
class Overtaken final : public DictionaryStore {
 public:
  Chunks chunks(const std::string& dictionary) override { return shared.chunks(dictionary); }
  bool add(const std::string& dictionary, std::size_t position,
           const std::function<void(WritableFile&)>& write) override {
    if (rival.empty()) {
      rival = number(shared, 50, 150);
    }
    return shared.add(dictionary, position, write);
  }

  PrivateDictionaries shared;
  Ids rival;
};

TEST(GlobalDictionaryTest, AWriterThatIsOvertakenTakesItsRivalsIds) {
  Overtaken store;
  const Ids own = number(store, 0, 100);
  expect_one_numbering({own, store.rival, number(store, 0, 200)});
}

TEST(GlobalDictionaryTest, JoiningChunksChangesNoId) {
  PrivateDictionaries store;
  std::vector<Ids> runs;
  for (int first = 0; first < 9'000; first += 1'000) {
    runs.push_back(number(store, first, first + 1'000));
  }
  PrivateDictionaries joined([&](const std::string& name) {
    DictionaryStore::Chunks chunks = store.chunks(name);
    EXPECT_EQ(chunks_to_join(chunks), 8);
    const auto memory = make_memory_file_system();
    Control control;
    join_chunks(std::span(chunks).last(8), *memory->create("joined"), control);
    return DictionaryStore::Chunks{chunks.front(), Segment::open(*memory, "joined")};
  });
  runs.push_back(number(joined, 0, 10'000));
  expect_one_numbering(runs);
}

TEST(GlobalDictionaryTest, ConcurrentWritersAgree) {
  PrivateDictionaries store;
  std::vector<Ids> runs(4);
  std::vector<std::jthread> writers;
  for (int i = 0; i < 4; ++i) {
    writers.emplace_back([&, i] { runs[i] = number(store, i * 1'000, i * 1'000 + 5'000); });
  }
  writers.clear();
  expect_one_numbering(runs);
}

TEST(GlobalDictionaryTest, OnlyIntegersThatLieCloseTogetherGetAWindowAndItNeverMoves) {
  PrivateDictionaries store;
  const auto window = [&](const char* meaning, std::initializer_list<std::int64_t> values) {
    Column sample({TypeId::kBigInt});
    std::ranges::for_each(values, [&](std::int64_t value) { sample.push_back(value); });
    return GlobalDictionary(store, meaning, sample.type()).window(sample);
  };
  EXPECT_EQ(window("small", {7, 900}), 0);
  EXPECT_EQ(window("small", {INT64_MAX}), 0);
  EXPECT_EQ(window("lowest", {INT64_MIN, INT64_MIN + 1}), INT64_MIN);
  EXPECT_EQ(window("sparse", {INT64_MIN, INT64_MAX}), std::nullopt);
  EXPECT_EQ(window("sparse", {1, 2}), std::nullopt);
}

}  // namespace
}  // namespace cubit::build
