#include "query/scan/code_set.hpp"

#include <gtest/gtest.h>

#include <bitset>
#include <numeric>

#include "support/random.hpp"

namespace cubit::query {
namespace {

constexpr std::uint32_t kCodes = 200;
using Twin = std::bitset<kCodes>;

CodeSet random_set(test::Random& random, Twin& twin) {
  std::vector<CodeRange> ranges(random.below(25));
  for (CodeRange& range : ranges) {
    range.first = random.below(kCodes);
    range.end = std::min(kCodes, range.first + random.below(8));
    for (std::uint32_t code = range.first; code < range.end; ++code) {
      twin.set(code);
    }
  }
  return CodeSet(ranges);
}

TEST(CodeSetTest, ItAgreesWithABitSet) {
  test::Random random(2);
  for (int round = 0; round < 500; ++round) {
    Twin left;
    Twin right;
    const CodeSet set = random_set(random, left).intersect(random_set(random, right).complement(kCodes));
    const Twin twin = left & ~right;
    ASSERT_EQ(set.size(), twin.count());

    const std::uint32_t first = random.below(kCodes);
    std::vector<std::uint32_t> codes(1 + random.below(round % 2 == 0 ? kCodes - first : 1));
    std::iota(codes.begin(), codes.end(), first);
    std::vector<std::uint8_t> marks(codes.size());
    set.mark(codes.data(), codes.size(), {first, codes.back()}, marks.data());
    for (const std::uint32_t code : codes) {
      ASSERT_EQ(marks[code - first] != 0, twin[code]);
    }
    ASSERT_EQ(set.has_any({first, codes.back()}), std::ranges::count(marks, 1) > 0);
    ASSERT_EQ(set.has_all({first, codes.back()}), std::ranges::count(marks, 0) == 0);
  }
}

}  // namespace
}  // namespace cubit::query
