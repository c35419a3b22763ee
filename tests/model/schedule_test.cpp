#include "model/schedule.hpp"

#include <gmock/gmock.h>

#include <string>

#include "model/job_settings.hpp"
#include "model/yaml.hpp"
#include "support/errors.hpp"

namespace cubit {
namespace {

using test::fails_with;

std::string next(const char* cron, const char* after) {
  return format_time(std::get<Cron>(parse_schedule(cron)).next_after(parse_time(after)));
}

std::string at(const char* time) { return format_time(parse_time(time)); }

TEST(CronTest, NamesTheMinutesThatCrontabDoes) {
  EXPECT_EQ(next("30 2 * * *", "2024-01-31 02:30"), at("2024-02-01 02:30"));
  EXPECT_EQ(next("*/20 9-17 * * MON-fri", "2024-06-07 17:40"), at("2024-06-10 09:00"));
  EXPECT_EQ(next("5,10-50/20 * * * *", "2024-06-07 17:10"), at("2024-06-07 17:30"));
  EXPECT_EQ(next("0 0 29 feb *", "2024-03-01"), "2028-02-29");
  EXPECT_EQ(next("0 0 * * 7", "2024-06-01"), "2024-06-02");
  EXPECT_EQ(next("0 0 * * sat-sun", "2024-06-01"), "2024-06-02");
  EXPECT_EQ(next("@monthly", "2024-12-01"), "2025-01-01");
}

TEST(CronTest, EitherKindOfDayIsEnoughWhenBothAreRestricted) {
  EXPECT_EQ(next("0 0 13 * fri", "2024-06-01"), "2024-06-07");
  EXPECT_EQ(next("0 0 13 * fri", "2024-06-08"), "2024-06-13");
  EXPECT_EQ(next("0 0 */2 * fri", "2024-06-08"), "2024-06-21");
}

TEST(CronTest, RefusesWhatItCannotMean) {
  for (const char* text :
       {"", "daily", "500ms", "* * * *", "0 0 2 * * ?", "60 * * * *", "* * 0 * *", "5-1 * * * *",
        "*/0 * * * *", "1,,2 * * * *", "0 0 30 2 *", "0 0 * an *", "-1 * * * *"}) {
    EXPECT_THAT([&] { parse_schedule(text); }, fails_with(ErrorCode::kInvalidArgument)) << text;
  }
}

ProjectDefinition cube_with(const std::string& keys) {
  return parse_yaml("cubes: {c: {model: m, dimensions: [a], " + keys + "}}", "x.yaml");
}

TEST(JobSettingsTest, SurviveExportAndAreCheckedWhenRead) {
  const std::string exported =
      to_yaml(cube_with("schedule: '*/5 * * * *', settings: {memory: 2GB, threads: 3}"));
  const CubeDefinition cube = parse_yaml(exported, "x.yaml").cubes.at(0);
  EXPECT_EQ(cube.schedule.value().text, "*/5 * * * *");
  EXPECT_EQ(job_settings_of(cube).memory_bytes, std::uint64_t{2} << 30);
  EXPECT_EQ(job_settings_of(cube).threads, 3);
  for (const char* keys :
       {"schedule: often", "settings: {memory: 1KB}", "settings: {thread: 2}", "settings: {engine: flink}",
        "settings: {work_folder: here}", "settings: {spark.ssl.keyPassword: x}"}) {
    EXPECT_THAT([&] { cube_with(keys); }, fails_with(ErrorCode::kInvalidDefinition, "x.yaml:1")) << keys;
  }
}

}  // namespace
}  // namespace cubit
