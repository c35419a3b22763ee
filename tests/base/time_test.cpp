#include <gmock/gmock.h>

#include "base/time_pattern.hpp"
#include "base/units.hpp"
#include "support/errors.hpp"
#include "support/random.hpp"

namespace cubit {
namespace {

using test::fails_with;

TEST(TimeTest, TimesAreReadInEachUsualSpellingAndPrintedInOne) {
  EXPECT_EQ(parse_time("2024-01-01"), 1'704'067'200'000);
  for (const char* text : {"2024", "2024-01", "20240101", "20240101000000", "2024-01-01T00:00:00Z"}) {
    EXPECT_EQ(format_time(parse_time(text)), "2024-01-01");
  }
  EXPECT_EQ(format_time(parse_time("1969-12-31 23:59:59.250")), "1969-12-31 23:59:59.250");
  EXPECT_EQ(format_range({.end = parse_time("2024-02-29 08:30")}), "[..., 2024-02-29 08:30:00)");
  for (const char* text : {"", "2023-02-29", "2024-13-01", "01/02/2024", "2024-01-01 24:00", "0000-01-01"}) {
    EXPECT_THAT([&] { parse_time(text); }, fails_with(ErrorCode::kInvalidArgument)) << text;
  }
}

TEST(TimeTest, DurationsAndSizesTakeAUnit) {
  EXPECT_EQ(parse_duration("7d"), 7 * kDay);
  EXPECT_EQ(format_duration(parse_duration("4w")), "28d");
  EXPECT_EQ(format_duration(parse_duration("90 m")), "90m");
  EXPECT_EQ(parse_size("2GB"), 2ULL << 30);
  EXPECT_EQ(format_size(parse_size("1.5 mib")), "1.5 MB");
  for (const char* text : {"7", "1M", "-1d", "1.5d", "99999999999999999d"}) {
    EXPECT_THAT([&] { parse_duration(text); }, fails_with(ErrorCode::kInvalidArgument)) << text;
  }
  for (const char* text : {"GB", "2XB", "-1GB", "nan", "1e30GB"}) {
    EXPECT_THAT([&] { parse_size(text); }, fails_with(ErrorCode::kInvalidArgument)) << text;
  }
}

TEST(TimeTest, PatternsReadJavasLetters) {
  EXPECT_EQ(TimePattern("dd/MM/yy").parse("1/2/24"), parse_time("2024-02-01"));
  EXPECT_EQ(TimePattern("MMM d, yyyy h:mm a").parse("march 3, 2024 12:05 AM"),
            parse_time("2024-03-03 00:05"));
  EXPECT_EQ(TimePattern("yyyy-MM-dd'T'HH").parse("2024-03-03T07"), parse_time("2024-03-03 07"));
  EXPECT_EQ(TimePattern("yyyy-MM-dd").parse("2024-3-3"), std::nullopt);
  for (const char* pattern : {"YYYY-MM-DD", "yyyy-mm-dd", "%Y-%m-%d", "yyyy-MM-dd hh:mm", ""}) {
    EXPECT_THAT([&] { TimePattern{pattern}; }, fails_with(ErrorCode::kInvalidArgument)) << pattern;
  }
}

TEST(TimeTest, ASortablePatternReadsBackTheStartOfItsUnit) {
  test::Random random(1);
  for (int round = 0; round < 500; ++round) {
    const TimePattern pattern(
        random.pick({"yyyy", "yyyyMM", "yyyy/MM/dd", "yyyyMMddHH", "yyyy-MM-dd HH:mm:ss.SSS"}));
    const Time time = random.between(-700'000, 2'900'000) * kDay + random.below(kDay);
    EXPECT_EQ(pattern.parse(pattern.format(time)), floor_time(time, pattern.smallest()));
    EXPECT_LT(pattern.format(time), pattern.format(next_time(time, pattern.smallest())));
  }
}

}  // namespace
}  // namespace cubit
