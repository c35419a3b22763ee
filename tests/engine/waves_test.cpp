#include "engine/shop.hpp"
#include "support/reference_database.hpp"

namespace cubit::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

/// Builds that make several segments from one reading of the source.
class WavesTest : public ShopTest {
 protected:
  WavesTest() : ShopTest(std::uint64_t{64} << 30) {}

  /// Five days of rows `i` at times `ts`. Shops 4 and NULL are not in the lookup.
  void write_parquet(const std::string& dt, bool ordered) {
    ReferenceDatabase().execute(fmt::format(
        "COPY (SELECT CASE WHEN i % 997 > 0 THEN {} END AS dt, nullif(i % 5, 0) AS shop, 'item ' || i % 11 "
        "AS "
        "item, i % 13 AS amount FROM (SELECT i, TIMESTAMP '2024-01-01' + to_minutes({}) AS ts FROM "
        "range(36000) t(i))) TO '{}' (ROW_GROUP_SIZE 8192)",
        dt, ordered ? "i // 5" : "i * 7 % 7200", folder_.file("sales/all.parquet")));
  }

  std::ptrdiff_t commits(const engine::JobReport& report) {
    return std::ranges::count_if(engine_->job(report.job.value()).steps, [](const catalog::JobStep& step) {
      return step.name.find("Publish") != std::string::npos;
    });
  }

  void expect_right_segments(std::size_t count) {
    EXPECT_EQ(segments().size(), count);
    EXPECT_EQ(engine_->verify({"c"}, control_).compared, count);
    EXPECT_THAT(checked_answer(kByCity), HasSubstr("cube"));
  }
};

TEST_F(WavesTest, SmallSegmentsArePublishedTogether) {
  write_days(1, 3);
  apply({.cube = ", auto_merge: [1d]"});
  const engine::JobReport report = build();
  EXPECT_EQ(report.segments_written, 3);
  EXPECT_EQ(report.source_rows, 6);
  EXPECT_EQ(commits(report), 1);
  EXPECT_EQ(checked_answer("SELECT sum(amount) FROM sales WHERE dt = '2024-01-02'"), "cube: 22");
}

TEST_F(WavesTest, EachRowGoesToItsOwnSegmentHoweverItsTimeIsStored) {
  const std::vector<std::pair<std::string, std::string>> forms = {
      {"ts::DATE", ""},
      {"ts", ""},
      {"ts::TIMESTAMPTZ", ""},
      {"ts::TIMESTAMP_NS", ""},
      {"CASE WHEN i % 500 = 1 THEN 'infinity' WHEN i % 500 = 2 THEN '-infinity' ELSE ts END", ""},
      {"strftime(ts, '%d/%m/%Y')", ", format: dd/MM/yyyy"},
      {"strftime(ts, '%Y%m%d')::INTEGER", ""},
      {"epoch_ms(ts)", ", format: epoch_millis"},
      {"epoch(ts)::BIGINT", ", format: epoch_seconds"}};
  for (bool ordered = true; const auto& [dt, format] : forms) {
    SCOPED_TRACE(dt);
    write_parquet(dt, ordered = !ordered);
    apply({.cube = ", auto_merge: [1d]",
           .dimensions = "city",
           .model = fmt::format(", partition: {{column: dt{}}}", format)},
          /*force=*/true);
    engine_->purge_cube({"c"});
    EXPECT_EQ(commits(build()), 1);
    expect_right_segments(5);
  }
}

TEST_F(WavesTest, EachSegmentKnowsWhetherTheFilterDroppedRowsOfIt) {
  write_day(1, "1,tea,7\n");
  write_day(2, "1,tea,8\n2,jam,1\n");
  write_day(3, "2,jam,9\n");
  apply({.cube = ", auto_merge: [1d]", .model = ", partition: {column: dt}, filter: amount > 5"});
  EXPECT_EQ(commits(build()), 1);
  EXPECT_EQ(checked_answer("SELECT sum(amount) FROM sales WHERE amount > 5"), "cube: 24");
  EXPECT_THAT(checked_answer(kTotal), HasSubstr(": 25"));
}

TEST_F(WavesTest, AChangedLookupRowStalesOnlyTheSegmentsThatReachedIt) {
  write_day(1, "1,tea,1\n");
  write_day(2, "2,tea,2\n");
  write_day(3, "1,tea,4\n4,tea,8\n");
  apply({.cube = ", auto_merge: [1d]"});
  EXPECT_EQ(commits(build()), 1);
  write_shops("1,Oslo,ann\n2,Pisa,bo\n");
  EXPECT_THAT(segments(), ElementsAre("..01-02", "01-02..01-03 stale", "01-03..01-04"));
  write_shops("1,Oslo,ann\n2,Rome,bo\n4,Riga,di\n");
  EXPECT_THAT(segments(), ElementsAre("..01-02", "01-02..01-03", "01-03..01-04 stale"));
}

TEST_F(WavesTest, AJoinKeyThatIsADimensionKeepsTheValuesThatMatchNothing) {
  write_parquet("ts::DATE", false);
  folder_.write("items.csv", "name,aisle\nitem 1,a\nitem 2,a\nitem 7,b\nitem 99,c\n");
  engine_->apply({.path = folder_.write("items.yaml", R"(
project: shop
tables: {sales: {path: sales/}, items: {path: items.csv}}
models: {star: {fact: sales, partition: {column: dt}, joins: [{table: items, type: left, condition: item = name}]}}
cubes: {c: {model: star, dimensions: [item], derived: [aisle], measures: [SUM(amount)], auto_merge: [1d]}}
)")});
  EXPECT_EQ(commits(build()), 1);
  EXPECT_THAT(
      checked_answer("SELECT item, aisle, sum(amount) FROM sales LEFT JOIN items ON item = name GROUP BY "
                     "ALL ORDER BY ALL"),
      testing::StartsWith("cube: item 0 NULL "));
}

TEST_F(WavesTest, DistinctCountsAddUpAcrossTheSegmentsOfAWave) {
  write_parquet("ts::DATE", true);
  apply({.cube = ", auto_merge: [1d]", .measures = "SUM(amount), COUNT(DISTINCT item)"});
  EXPECT_EQ(commits(build()), 1);
  expect_right_segments(5);
  EXPECT_EQ(checked_answer("SELECT count(DISTINCT item) FROM sales"), "cube: 11");
}

TEST_F(WavesTest, TheSegmentsBeforeABadRowArePublished) {
  write_days(1, 6);
  apply({.cube = ", auto_merge: [1d]"});
  write_day(5, "1,tea,five\n");
  EXPECT_THAT([&] { build(); }, fails_with(ErrorCode::kBadSource, "dt=2024-01-05"));
  EXPECT_THAT(segments(), ElementsAre("..01-02", "01-02..01-03", "01-03..01-04", "01-04..01-05",
                                      "01-05..01-06 ERROR", "01-06..01-07 ERROR"));
  write_days(5, 5);
  EXPECT_EQ(build().segments_written, 2);
  EXPECT_EQ(checked_answer(kTotal), "cube: 231");
}

TEST_F(WavesTest, AnInterruptedWaveLeavesNothing) {
  write_days(1, 3);
  apply({.cube = ", auto_merge: [1d]"});
  AtStep control("Publish", [&] { control.cancel(); });
  EXPECT_THAT([&] { engine_->build({"c"}, control); }, fails_with(ErrorCode::kCancelled));
  EXPECT_THAT(segments(), ElementsAre());
  EXPECT_EQ(file_count(), 0);
}

TEST_F(WavesTest, ManySegmentsOfOneTextFileAreStagedAndThenBuiltInWaves) {
  std::string rows = "dt,shop,amount\n";
  for (int row = 0; row < 600; ++row) {
    rows += fmt::format("{},{},{}\n", date(1 + (row * 7 % 200)), 1 + (row % 3), row);
  }
  folder_.write("sales/all.csv", rows);
  apply({.cube = ", auto_merge: [1d]"});
  const engine::JobReport report = build();
  EXPECT_THAT(engine_->job(report.job.value()).steps,
              Contains(Field(&catalog::JobStep::name, HasSubstr("Split"))));
  EXPECT_EQ(report.segments_written, 200);
  EXPECT_LT(commits(report), 100);
  EXPECT_THAT(checked_answer("SELECT dt, sum(amount) FROM sales GROUP BY dt ORDER BY dt"), HasSubstr("cube"));
}

}  // namespace
}  // namespace cubit::test
