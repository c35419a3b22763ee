// Rows and values that only the segments have are neither lost nor left out without a word.

#include "engine/shop.hpp"

namespace cubit::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using LossTest = ShopTest;

TEST_F(LossTest, NoOtherCubeAnswersWithoutFrozenRows) {
  build_daily(2, {.cube = ", freeze_after: 7d"});
  remove("sales/dt=2024-01-01");
  engine_->apply({folder_.write(
      "d.yaml",
      "project: shop\ncubes: {d: {model: star, dimensions: [dt, item], measures: [SUM(amount)]}}")});
  engine_->build({.cube = "d"}, control_);
  EXPECT_EQ(answer(kTotal), "cube: 33");
  EXPECT_THAT([&] { answer("SELECT item, count(*) FROM sales GROUP BY item"); },
              fails_with(ErrorCode::kNoCube, "frozen"));
  EXPECT_EQ(answer("SELECT sum(amount) FROM sales WHERE item = 'tea' AND dt >= '2024-01-02'"), "cube: 2");
  engine_->set_enabled({"c"}, false);
  EXPECT_THAT([&] { answer(kTotal); }, fails_with(ErrorCode::kNoCube, "frozen"));
  EXPECT_THAT([&] { answer("FROM sales"); }, fails_with(ErrorCode::kNoCube, "frozen"));
}

class RewriteTest : public ShopTest {
 protected:
  void rewrite_one_day_and_add_to_another(const ShopDesign& design, const std::string& rows) {
    write_days(1, 2);
    apply(design);
    build();
    remove("sales/dt=2024-01-01");
    write_day(1, rows, "b.csv");
    write_day(2, "1,tea,100\n1,tea,100\n", "late.csv");
  }
};

TEST_F(RewriteTest, LateRowsDoNotHideThatAnotherPartitionShrank) {
  rewrite_one_day_and_add_to_another({}, "");
  EXPECT_THAT([&] { build(); }, fails_with(ErrorCode::kNeedsForce, "now have 0 rows, where it has 2"));
  write_day(1, "1,tea,5\n2,jam,5\n", "b.csv");
  build();
  EXPECT_EQ(checked_answer(kTotal), "cube: 232");
}

TEST_F(RewriteTest, AFilteredModelsPartitionsAreComparedToo) {
  rewrite_one_day_and_add_to_another({.model = ", partition: {column: dt}, filter: amount > 0"},
                                     "1,tea,5\n2,jam,5\n");
  EXPECT_EQ(build().segments_written, 1);
}

TEST_F(RewriteTest, WhatCannotBeComparedNeedsForce) {
  rewrite_one_day_and_add_to_another({.dimensions = "city"}, "");
  EXPECT_THAT([&] { build(); }, fails_with(ErrorCode::kNeedsForce, "do not tell"));
  build(/*force=*/true);
  EXPECT_EQ(checked_answer(kTotal), "cube: 222");
}

TEST_F(LossTest, AnEmptySegmentDoesNotFreeze) {
  build_daily(1, {.cube = ", freeze_after: 7d, auto_merge: [2d]"});
  build_days(2, 2);
  write_days(2, 2);
  EXPECT_EQ(checked_answer(kTotal), "mixed: 33");
  build();
  EXPECT_EQ(checked_answer(kTotal), "cube: 33");
}

TEST_F(LossTest, AFileThatAFrozenSegmentIgnoresIsNamed) {
  build_daily(1, {.cube = ", freeze_after: 7d"});
  write_days(2, 2);
  EXPECT_EQ(answer(kTotal), "mixed: 33");
  EXPECT_THAT(report_.warnings, IsEmpty());
  write_day(1, "1,tea,500\n", "late.csv");
  const auto names_it = Contains(HasSubstr("late.csv"));
  EXPECT_EQ(answer(kTotal), "mixed: 33");
  EXPECT_THAT(report_.warnings, names_it);
  EXPECT_THAT(engine_->explain({kTotal}, {}, control_).report.warnings, names_it);
  EXPECT_THAT(engine_->segments({"c"}).warnings, names_it);
  EXPECT_THAT(build().warnings, names_it);
}

TEST_F(LossTest, DroppingOrThawingFrozenSegmentsNeedsForce) {
  build_daily(3, {.cube = ", freeze_after: 7d"});
  EXPECT_THAT([&] { apply({.cube = ", freeze_after: 7d, retention: 1d"}); },
              fails_with(ErrorCode::kNeedsForce, "Drop 2 frozen segments"));
  EXPECT_THAT([&] { apply(); }, fails_with(ErrorCode::kNeedsForce, "3 frozen segments"));
  EXPECT_THAT(apply({.cube = ", freeze_after: 7d, retention: 9d"}).changes,
              ElementsAre(HasSubstr("add retention 9d")));
}

TEST_F(LossTest, ReplacingValuesAsBuiltNeedsForceAndWarns) {
  ShopDesign design{.join = ", history: as_built"};
  build_daily(1, design);
  write_shops("1,Bergen,ann\n2,Rome,bo\n");
  write_days(2, 2);
  build();
  EXPECT_THAT([&] { apply(); }, fails_with(ErrorCode::kNeedsForce, "as_built"));
  design.measures += ", MAX(amount)";
  EXPECT_THAT([&] { apply(design); }, fails_with(ErrorCode::kNeedsForce, "as_built"));
  apply(design, /*force=*/true);
  EXPECT_THAT(build().warnings, ElementsAre(HasSubstr("[2024-01-01, 2024-01-02) was rebuilt")));
}

TEST_F(LossTest, ValuesAsBuiltAreGuardedAlsoWhereSegmentsAreNotOnThisDisk) {
  static const std::unique_ptr<FileSystem> elsewhere = make_memory_file_system();
  options_.files = elsewhere.get();
  restart();
  ShopDesign design{.join = ", history: as_built"};
  build_daily(1, design);
  design.measures += ", MAX(amount)";
  EXPECT_THAT([&] { apply(design); }, fails_with(ErrorCode::kNeedsForce, "as_built"));
}

TEST_F(LossTest, OnlyAFolderThatHadAMarkerIsHeldAndForceOverridesIt) {
  folder_.write("sales/dt=2024-01-01/_SUCCESS", "");
  build_daily(2);
  write_day(2, "1,tea,100\n", "late.csv");
  EXPECT_EQ(checked_answer(kTotal), "mixed: 133");
  build();

  remove("sales/dt=2024-01-01/_SUCCESS");
  write_day(1, "1,tea,500\n", "late.csv");
  EXPECT_EQ(answer(kTotal), "cube: 133");
  EXPECT_THAT(report_.warnings, ElementsAre(HasSubstr("sales/dt=2024-01-01/")));
  engine_->refresh({.cube = "c", .force = true}, control_);
  EXPECT_EQ(checked_answer(kTotal), "cube: 633");
}

TEST_F(LossTest, ABuildReplacesAMissingSegmentFile) {
  build_daily(2, {.cube = ", freeze_after: 7d"});
  std::filesystem::remove(engine_->segments({"c"}).segments.front().file);
  restart();
  EXPECT_THAT(segments(), Contains("01-01..01-02 stale"));
  EXPECT_EQ(build().segments_written, 1);
  EXPECT_EQ(checked_answer(kTotal), "cube: 33");
}

TEST_F(LossTest, ABuildWarnsIfNoRowHasAReadableTime) {
  write_days(1, 1);
  apply({.model = ", partition: {column: item, format: yyyyMMdd}"});
  EXPECT_THAT(build().warnings, Contains(HasSubstr("readable time")));
}

}  // namespace
}  // namespace cubit::test
