#include "cells/regroup.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "cells/key_table.hpp"
#include "measure/counts.hpp"
#include "support/random.hpp"

namespace cubit {
namespace {

/// Sums a hash of each cell's `fields`, once for each row, which no regrouping may change.
std::uint64_t fingerprint(std::span<const CellChunk> chunks, const KeyLayout& layout,
                          std::span<const std::size_t> fields) {
  std::uint64_t sum = 0;
  for (const CellChunk& chunk : chunks) {
    const std::span<const std::int64_t> counts = counts_of(*chunk.states.front());
    std::vector<std::uint64_t> hashes(chunk.size(), 1);
    std::vector<std::uint32_t> codes(chunk.size());
    for (const std::size_t field : fields) {
      chunk.keys.get(layout[field], 0, codes);
      for (std::size_t cell = 0; cell < codes.size(); ++cell) {
        hashes[cell] = std::rotl((hashes[cell] ^ codes[cell]) * 0x9e3779b97f4a7c15, 29);
      }
    }
    for (std::size_t cell = 0; cell < hashes.size(); ++cell) {
      sum += hashes[cell] * counts[cell];
    }
  }
  return sum;
}

std::vector<std::size_t> all_fields(const KeyLayout& layout) {
  std::vector<std::size_t> fields(layout.fields().size());
  std::iota(fields.begin(), fields.end(), 0);
  return fields;
}

bool ascends(const Cells& cells) {
  std::array<std::uint64_t, 3> last{};
  bool first = true;
  for (const CellChunk& chunk : cells.chunks) {
    for (std::size_t cell = 0; cell < chunk.size(); ++cell) {
      std::array<std::uint64_t, 3> key{};
      for (std::size_t word = 0; word < chunk.keys.words(); ++word) {
        key.at(word) = chunk.keys.word(word)[cell];
      }
      if (!std::exchange(first, false) && key <= last) {
        return false;
      }
      last = key;
    }
  }
  return true;
}

/// Cells of one row each, skewed toward low codes.
CellChunk random_chunk(const std::vector<std::size_t>& sizes, std::size_t count, test::Random& random) {
  const KeyLayout layout(sizes);
  CellChunk chunk(layout, std::vector<StateSpec>(1));
  chunk.keys.resize(count);
  std::vector<std::uint32_t> codes(count);
  for (std::size_t field = 0; field < sizes.size(); ++field) {
    std::ranges::generate(codes, [&] { return random.below(sizes[field]) >> random.below(3) * 4; });
    chunk.keys.put(layout[field], 0, codes);
  }
  std::iota(codes.begin(), codes.end(), 0);
  chunk.states.front()->resize(count);
  chunk.states.front()->add(nullptr, Rows::range(0, count), codes.data());
  return chunk;
}

TEST(RegroupTest, EveryRollUpIsInOrderAndKeepsEveryRow) {
  test::Random random(11);
  Control control;
  const std::vector<std::vector<std::size_t>> shapes = {
      {5, 40, 1, 30, 50}, {2, 1 << 30, 1 << 29, 3, 1 << 28, 1 << 30, 1 << 30}, {1 << 20, 4, 1 << 20}, {1, 1}};
  for (const std::vector<std::size_t>& sizes : shapes) {
    const KeyLayout layout(sizes);
    std::vector<CellChunk> chunks;
    for (const std::size_t count : {60'000, 0, 1, 70'000}) {
      chunks.push_back(random_chunk(sizes, count, random));
    }
    const std::uint64_t expected = fingerprint(chunks, layout, all_fields(layout));
    const Cells base = regroup(std::move(chunks), layout, control);
    ASSERT_TRUE(ascends(base));
    ASSERT_EQ(fingerprint(base.chunks, layout, all_fields(layout)), expected);

    for (int round = 0; round < 6; ++round) {
      std::vector<std::size_t> fields = random.sample(all_fields(layout), random.below(sizes.size() + 1));
      if (round % 2 == 0) {
        std::ranges::sort(fields);
      }
      SCOPED_TRACE(testing::PrintToString(sizes) + " to " + testing::PrintToString(fields));
      const Cells child = roll_up(base, fields, control);
      ASSERT_TRUE(ascends(child));
      ASSERT_EQ(fingerprint(child.chunks, child.layout, all_fields(child.layout)),
                fingerprint(base.chunks, layout, fields));
    }
  }
}

TEST(KeyTableTest, EqualKeysAndOnlyThoseGetOneNumber) {
  test::Random random(5);
  for (const std::vector<std::size_t>& sizes :
       {std::vector<std::size_t>{300, 40}, {1 << 30, 1 << 30, 1 << 30}}) {
    const CellChunk chunk = random_chunk(sizes, 20'000, random);
    KeyTable table(chunk.keys.words());
    std::vector<std::uint32_t> ids(chunk.size());
    std::vector<std::uint32_t> found(chunk.size());
    table.insert(chunk.keys, ids.data());
    table.find(chunk.keys, found.data());
    EXPECT_EQ(found, ids);
    const CellSlice whole{&chunk, 0, chunk.size()};
    EXPECT_EQ(table.size(), combine({&whole, 1}, KeyLayout(sizes)).size());
    for (std::size_t row = 0; row < ids.size(); ++row) {
      ASSERT_TRUE(table.keys().equal(ids[row], chunk.keys, row));
    }
  }
}

}  // namespace
}  // namespace cubit
