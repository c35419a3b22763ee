#include "engine/jobs/schedule.hpp"

#include <gmock/gmock.h>

#include <random>

namespace cubit::engine {
namespace {

using testing::ElementsAre;

constexpr Time kNow = 1000 * kDay;

TimeRange days(int start, int end) { return {start * kDay, end * kDay}; }

/// Touching segments of these lengths in days, from day 0.
std::vector<catalog::SegmentRecord> segments_of(const std::vector<int>& lengths) {
  std::vector<catalog::SegmentRecord> segments;
  int start = 0;
  for (const int length : lengths) {
    segments.push_back({.range = days(start, start + length), .first_time = start * kDay});
    start += length;
  }
  return segments;
}

TEST(ScheduleTest, SegmentsMergeWhenTheyFillATier) {
  CubeDefinition cube{.auto_merge = {7 * kDay, 28 * kDay}};
  const auto next = [&](const std::vector<int>& lengths) {
    return next_auto_merge(segments_of(lengths), cube, kNow, {});
  };
  EXPECT_EQ(next(std::vector(6, 1)), std::nullopt);
  EXPECT_EQ(next(std::vector(7, 1)), days(0, 7));
  EXPECT_EQ(next({3, 3, 3}), days(0, 9));
  EXPECT_EQ(next({28, 7, 7, 7, 1, 1, 1, 1, 1, 1, 1}), days(28, 56));
  EXPECT_EQ(next({28, 7, 1}), std::nullopt);
  cube.volatile_range = 2 * kDay;
  EXPECT_EQ(next(std::vector(8, 1)), std::nullopt);
  EXPECT_EQ(next(std::vector(9, 1)), days(0, 7));
}

TEST(ScheduleTest, NoMergeCrossesAGapAnExcludedSegmentOrTheFreeze) {
  CubeDefinition cube{.auto_merge = {3 * kDay}};
  auto segments = segments_of(std::vector(5, 1));
  EXPECT_EQ(next_auto_merge(segments, cube, kNow, days(1, 2)), days(2, 5));
  cube.freeze_after = kNow - kDay;
  EXPECT_EQ(next_auto_merge(segments, cube, kNow, {}), days(1, 4));
  cube.freeze_after.reset();
  segments.erase(segments.begin() + 2);
  EXPECT_EQ(next_auto_merge(segments, cube, kNow, {}), std::nullopt);
}

TEST(ScheduleTest, ABackfillIsCutAlongTheTiersAndSparesTheVolatileRange) {
  const CubeDefinition cube{.auto_merge = {7 * kDay, 28 * kDay}, .volatile_range = 2 * kDay};
  EXPECT_THAT(cut_segments({}, {}, days(0, 40), cube),
              ElementsAre(TimeRange{kOpenStart, 28 * kDay}, days(28, 35), days(35, 38), days(38, 40)));
}

TEST(ScheduleTest, ANightWithoutRowsLeavesNoGap) {
  EXPECT_THAT(cut_segments({}, days(0, 5), TimeRange{(7 * kDay) + 5, (7 * kDay) + 9}, {}),
              ElementsAre(days(5, 8)));
}

TEST(ScheduleTest, NewSegmentsCoverEveryUnbuiltRowAndOverlapNothing) {
  std::mt19937 random(3);
  const auto any_time = [&] { return (static_cast<Time>(random() % 1200) - 600) * kDay / 4; };
  const auto any_set = [&] {
    TimeSet set = random() % 4 == 0 ? kTimeless : TimeSet();
    for (auto count = random() % 4; count > 0; --count) {
      const Time start = any_time();
      set.add({start, start + static_cast<Time>(1 + random() % 200) * kDay / 4});
    }
    return set;
  };
  for (int round = 0; round < 3000; ++round) {
    const TimeRange scope{random() % 2 == 0 ? kOpenStart : any_time(),
                          random() % 3 == 0 ? any_time() : kOpenEnd};
    const TimeSet built = any_set().without(kTimeless);
    const TimeSet rows = any_set();
    CubeDefinition cube{.volatile_range = static_cast<Duration>(random() % 3) * kDay};
    if (random() % 2 == 0) {
      cube.auto_merge = {7 * kDay, 28 * kDay};
    }
    TimeSet taken = built;
    for (const TimeRange piece : cut_segments(scope, built, rows, cube)) {
      ASSERT_TRUE(!piece.empty() && scope.covers(piece) && !taken.overlaps(piece)) << round;
      taken.add(piece);
    }
    ASSERT_TRUE(taken.covers(rows.intersection(scope))) << round;
    ASSERT_THAT(cut_segments(scope, taken, rows, cube), ElementsAre()) << round;
  }
}

}  // namespace
}  // namespace cubit::engine
