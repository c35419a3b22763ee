#include "engine/shop.hpp"

namespace cubit::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

using ApplyTest = ShopTest;

TEST_F(ApplyTest, ADryRunOrAMistakeMakesNoHome) {
  write_days(1, 1);
  EXPECT_THAT([&] { apply({.dimensions = "citty"}); },
              fails_with(ErrorCode::kInvalidDefinition, "shop.yaml:9"));
  const std::string path = folder_.write("t.yaml", "tables: {shops: {path: shops.csv}}");
  EXPECT_THAT(engine_->apply({.path = path, .dry_run = true}).changes,
              ElementsAre("Create table shops (3 columns)"));
  EXPECT_FALSE(std::filesystem::exists(options_.home));
  EXPECT_THAT([&] { answer("SELECT 1"); }, fails_with(ErrorCode::kNotFound, "cubit apply"));
}

TEST_F(ApplyTest, WhatExportPrintsAppliesAsNoChange) {
  build_daily(1, {.cube = ", auto_merge: [7d], retention: 90d"});
  EXPECT_THAT(engine_->apply({.path = folder_.write("elsewhere/out.yaml", engine_->export_yaml())}).changes,
              IsEmpty());
  EXPECT_EQ(answer(kTotal), "cube: 11");
}

TEST_F(ApplyTest, ObjectsThatAFileDoesNotMentionStay) {
  build_daily(1);
  const auto apply_cube = [&](const std::string& model) {
    engine_->apply(
        {folder_.write("d.yaml", "project: SHOP\ncubes:\n  d: {model: " + model + ", dimensions: [item]}")});
  };
  EXPECT_THAT(
      [&] { apply_cube("stra"); },
      fails_with(ErrorCode::kInvalidDefinition, "d.yaml:3: There is no model 'stra'. Did you mean 'star'?"));
  apply_cube("star");
  EXPECT_THAT(engine_->cubes(), SizeIs(2));
  EXPECT_EQ(answer(kTotal), "cube: 11");
}

TEST_F(ApplyTest, WithSeveralProjectsOneMustBeNamed) {
  build_daily(1);
  engine_->apply({folder_.write("t.yaml", "tables: {shops: {path: shops.csv}}")});
  EXPECT_THAT([&] { answer(kTotal); }, fails_with(ErrorCode::kInvalidArgument, "default, shop"));
  EXPECT_EQ(answer(kTotal, {.project = "Shop"}), "cube: 11");
  EXPECT_THAT([&] { answer(kTotal, {.project = "default"}); }, fails_with(ErrorCode::kInvalidSql));
}

TEST_F(ApplyTest, ANewCuboidIsFilledInWithoutReadingTheSource) {
  build_daily(2, {.cube = ", cuboids: [[dt, city]]"});
  apply({.cube = ", cuboids: [[dt, city], [city]]"});
  EXPECT_EQ(checked_answer(kByCity), "cube: Oslo 3, Rome 30");
  const engine::JobReport report = build();
  EXPECT_EQ(report.segments_written, 2);
  EXPECT_EQ(report.source_rows, 0);
  EXPECT_THAT(engine_->explain({kByCity}, {}, control_).report.aggregations.at(0).cuboids.at(0).dimensions,
              SizeIs(1));
  EXPECT_FALSE(build().job);
}

TEST_F(ApplyTest, OldSegmentsServeWhatTheyCanAfterANewDimensionAndMeasure) {
  const std::string by_item = "SELECT item, max(amount) FROM sales GROUP BY item ORDER BY item";
  build_daily(2);
  EXPECT_THAT(apply({.dimensions = "dt, city, item", .measures = "SUM(amount), MAX(amount)"}).changes,
              ElementsAre(HasSubstr("add dimension item, measure MAX(amount)")));
  EXPECT_EQ(checked_answer(by_item), "source: jam 20, tea 2");
  write_days(3, 3);
  build_days(3, 3);
  EXPECT_EQ(checked_answer(kByCity), "cube: Oslo 6, Rome 60");
  EXPECT_EQ(checked_answer(by_item), "mixed: jam 30, tea 3");
  EXPECT_THAT([&] { engine_->merge({"c"}, control_); }, fails_with(ErrorCode::kNeedsForce, "lacks"));
  EXPECT_EQ(build().segments_written, 2);
  EXPECT_EQ(checked_answer(by_item), "cube: jam 30, tea 3");
}

TEST_F(ApplyTest, RespellingADefinitionKeepsItsData) {
  build_daily(1);
  apply({.dimensions = "sales.dt, SHOPS.CITY", .measures = "sum( sales.amount )"});
  EXPECT_FALSE(build().job);
  EXPECT_EQ(answer(kByCity), "cube: Oslo 1, Rome 10");
}

TEST_F(ApplyTest, ANewFilterDiscardsSegmentsOnlyWithForce) {
  build_daily(2);
  const ShopDesign filtered{.model = ", partition: {column: dt}, filter: amount > 5"};
  EXPECT_THAT([&] { apply(filtered); }, fails_with(ErrorCode::kNeedsForce, "2 segments"));
  EXPECT_THAT(engine_->apply({.path = folder_.file("shop.yaml"), .dry_run = true}).discards, SizeIs(1));
  EXPECT_EQ(answer("SELECT sum(amount) FROM star"), "cube: 33");

  apply(filtered, /*force=*/true);
  EXPECT_EQ(file_count(), 0);
  build();
  EXPECT_EQ(checked_answer("SELECT sum(amount) FROM star"), "cube: 30");
  EXPECT_EQ(checked_answer(kTotal), "source: 33");
}

TEST_F(ApplyTest, ReadingTheSameFileDifferentlyNeverUsesOldData) {
  folder_.write("t.csv", "1,20\n3,40\n");
  const auto define = [&](const std::string& options, bool force) {
    const std::string yaml =
        "tables: {t: {path: t.csv, header: false, " + options +
        "}}\nmodels: {m: {fact: t}}\ncubes: {c: {model: m, dimensions: [a], measures: [SUM(b)]}}";
    engine_->apply({.path = folder_.write("t.yaml", yaml), .force = force});
  };
  define("columns: {a: INTEGER, b: INTEGER}", false);
  build();
  EXPECT_THAT([&] { define("columns: {b: INTEGER, a: INTEGER}", false); },
              fails_with(ErrorCode::kNeedsForce));
  define("columns: {b: INTEGER, a: INTEGER}", true);
  EXPECT_EQ(checked_answer("SELECT sum(b) FROM t"), "source: 4");
}

TEST_F(ApplyTest, ANewColumnInTheSourceKeepsTheHistory) {
  build_daily(2);
  folder_.write("sales/dt=2024-01-03/a.csv", "shop,item,amount,note\n1,tea,3,fresh\n");
  EXPECT_THAT(apply().discards, IsEmpty());
  EXPECT_EQ(build().source_rows, 1);
  EXPECT_EQ(checked_answer(kTotal), "cube: 36");
}

TEST_F(ApplyTest, RemovingWhatFrozenSegmentsHoldNeedsForce) {
  build_daily(1, {.cube = ", freeze_after: 7d"});
  EXPECT_THAT([&] { apply({.cube = ", freeze_after: 7d", .dimensions = "dt"}); },
              fails_with(ErrorCode::kNeedsForce, "city"));
}

TEST_F(ApplyTest, ACubeCanChangeWhileItsSourceIsAway) {
  build_daily(1);
  remove("sales");
  EXPECT_THAT(apply({.cube = ", freshness: built"}).changes, ElementsAre(HasSubstr("Change cube c")));
}

}  // namespace
}  // namespace cubit::test
