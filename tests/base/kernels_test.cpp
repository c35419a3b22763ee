#include "base/simd/kernels.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "base/codec/integers.hpp"

namespace cubit::simd {
namespace {

/// Runs each test with every instruction set that this processor has.
class KernelsTest : public testing::TestWithParam<const Kernels*> {
 protected:
  const Kernels& simd = *GetParam();
  std::mt19937_64 random{7};
};

INSTANTIATE_TEST_SUITE_P(Simd, KernelsTest, testing::ValuesIn(available().begin(), available().end()),
                         [](const auto& info) { return std::string(info.param->name); });

TEST_P(KernelsTest, APieceOfTextIsFoundWhereItFirstOccurs) {
  const auto letters = [&](std::size_t count) {
    std::string text;
    std::generate_n(std::back_inserter(text), count, [&] { return "ab\xff"[random() % 3]; });
    return text;
  };
  for (int trial = 0; trial < 2000; ++trial) {
    const std::string text = letters(random() % 400);
    const std::string piece = letters(1 + random() % 7);
    ASSERT_EQ(simd.find_text(text, piece), std::min(text.find(piece), text.size()))
        << piece << " in " << text;
  }
}

TEST_P(KernelsTest, PackedBytesAreTheSameOnEveryProcessorAndUnpackToTheValues) {
  for (unsigned width = 1; width <= 32; ++width) {
    for (const std::size_t count : {1, 16, 17, 515, 2048}) {
      Block<std::uint32_t> values{};
      std::generate_n(values.begin(), count, [&] { return random() >> (64 - width); });
      std::vector<std::byte> packed(packed_bytes(count, width));
      std::vector<std::byte> by_baseline(packed.size());
      simd.pack(values.data(), count, width, packed.data());
      available().back()->pack(values.data(), count, width, by_baseline.data());
      ASSERT_EQ(packed, by_baseline) << width << " bits";

      Block<std::uint32_t> unpacked;
      simd.unpack(packed.data(), count, width, 0, unpacked.data());
      ASSERT_TRUE(std::equal(values.begin(), values.begin() + count, unpacked.begin())) << width << " bits";
    }
  }
}

TEST_P(KernelsTest, DigitsAreExactUpToTheLargestNumber) {
  for (int round = 0; round < 300; ++round) {
    const std::uint32_t stride = (random() >> (33 + round % 31)) + 1;
    const std::uint32_t radix = (random() >> (33 + round % 29)) + 1;
    std::vector<std::uint32_t> numbers{0, stride - 1, std::min<std::uint32_t>(stride, INT32_MAX), INT32_MAX};
    std::generate_n(std::back_inserter(numbers), 60, [&] { return random() >> 33; });
    std::vector<std::uint32_t> digits(numbers.size());
    simd.digit(numbers.data(), numbers.size(), stride, radix, 5, digits.data());
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      ASSERT_EQ(digits[i], 5 + numbers[i] / stride % radix);
    }
  }
}

TEST_P(KernelsTest, RunningSumsCarryAcrossVectors) {
  Block<std::uint32_t> values{};
  std::generate_n(values.begin(), 100, [&] { return random() % 1000; });
  std::vector<std::uint32_t> expected(100);
  std::inclusive_scan(values.begin(), values.begin() + 100, expected.begin(), std::plus(), 9U);
  simd.running_sum(values.data(), 100, 9);
  EXPECT_THAT(expected, testing::ElementsAreArray(values.data(), 100));
}

TEST_P(KernelsTest, ChangesAreFoundAtEveryPosition) {
  std::vector<std::uint32_t> values(1500);
  std::vector<std::uint32_t> expected;
  for (std::size_t i = 1; i < values.size(); ++i) {
    values[i] = values[i - 1] + (i > 600 && random() % 3 == 0 ? 1 : 0);
    if (values[i] != values[i - 1]) {
      expected.push_back(i);
    }
  }
  Block<std::uint32_t> found;
  const std::size_t count = simd.find_changes(values.data(), values.size(), found.data());
  EXPECT_THAT(expected, testing::ElementsAreArray(found.data(), count));
}

TEST_P(KernelsTest, SumsPassSixtyFourBits) {
  const std::vector<std::int64_t> values(100, INT64_MIN + 1);
  EXPECT_TRUE(simd.sum(values.data(), values.size()) == Int128{INT64_MIN + 1} * 100);
}

TEST_P(KernelsTest, SortOrdersUnsignedWords) {
  std::vector<std::uint64_t> values(5000);
  std::ranges::generate(values, [&] { return random() >> random() % 64; });
  std::vector<std::uint64_t> expected = values;
  std::ranges::sort(expected);
  simd.sort(values.data(), values.size());
  EXPECT_EQ(values, expected);
}

}  // namespace
}  // namespace cubit::simd
