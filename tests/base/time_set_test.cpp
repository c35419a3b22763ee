#include "base/time_set.hpp"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

namespace cubit {
namespace {

constexpr Time kTimes = 40;
using Bits = std::bitset<kTimes>;

Bits bits_of(const TimeSet& set) {
  Bits bits;
  Time last_end = -1;
  for (const TimeRange range : set.ranges()) {
    EXPECT_TRUE(last_end < range.start && !range.empty()) << "ranges must be in order and apart";
    last_end = range.end;
    for (Time time = range.start; time < range.end; ++time) {
      bits.set(time);
    }
  }
  return bits;
}

TEST(TimeSetTest, AgreesWithASetOfBits) {
  std::mt19937 random(7);
  const auto any_range = [&] {
    const Time start = random() % kTimes;
    return TimeRange{start, std::min<Time>(kTimes, start + random() % 9)};
  };
  const auto any_set = [&] {
    TimeSet set;
    Bits expected;
    for (auto count = random() % 7; count > 0; --count) {
      const TimeRange range = any_range();
      set.add(range);
      expected |= bits_of(range);
    }
    EXPECT_EQ(bits_of(set), expected);
    return set;
  };
  for (int round = 0; round < 2000; ++round) {
    const TimeSet left = any_set();
    const TimeSet right = any_set();
    const TimeRange range = any_range();
    EXPECT_EQ(bits_of(left.intersection(right)), bits_of(left) & bits_of(right));
    EXPECT_EQ(bits_of(left.without(right)), bits_of(left) & ~bits_of(right));
    EXPECT_EQ(left.covers(right), (bits_of(right) & ~bits_of(left)).none());
    EXPECT_EQ(left.overlaps(range), (bits_of(left) & bits_of(range)).any());
  }
}

TEST(TimeSetTest, BridgesOnlyShortGaps) {
  TimeSet set = kTimeless;
  for (const TimeRange range : {TimeRange{0, 1}, {3, 4}, {7, kOpenEnd}}) {
    set.add(range);
  }
  EXPECT_TRUE(std::ranges::equal(set.bridging(2).ranges(),
                                 std::array{kTimeless, TimeRange{0, 4}, TimeRange{7, kOpenEnd}}));
}

}  // namespace
}  // namespace cubit
