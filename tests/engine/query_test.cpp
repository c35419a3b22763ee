#include <thread>

#include "engine/shop.hpp"

namespace cubit::test {
namespace {

using testing::HasSubstr;

using QueryTest = ShopTest;

TEST_F(QueryTest, TheRouteTellsWhereTheFactRowsCameFrom) {
  build_daily(2);
  EXPECT_EQ(checked_answer("SELECT count(*) FROM shops"), "lookup: 3");
  EXPECT_EQ(checked_answer("SELECT city, sum(amount) FROM star GROUP BY 1 ORDER BY 1"),
            "cube: Oslo 3, Rome 30");
  EXPECT_EQ(checked_answer("SELECT max(item) FROM sales"), "source: tea");
  EXPECT_EQ(checked_answer("SELECT (SELECT sum(amount) FROM sales), (SELECT max(item) FROM sales)"),
            "mixed: 33 tea");
  EXPECT_EQ(answer("SELECT (SELECT sum(amount) FROM sales), count(*) FROM shops", {.pushdown = false}),
            "cube: 33 3");
  EXPECT_THAT([&] { answer("SELECT * FROM sales", {.pushdown = false}); },
              fails_with(ErrorCode::kNoCube, "sales"));
}

TEST_F(QueryTest, ExplainGivesTheCuboidOrTheRemedy) {
  build_daily(3);
  const engine::AggregationPlan plan =
      engine_->explain({"SELECT sum(amount) FROM sales WHERE dt >= '2024-01-02'"}, {}, control_)
          .report.aggregations.at(0);
  EXPECT_EQ(plan.cube, "c");
  EXPECT_EQ(plan.segments_skipped, 1);
  EXPECT_EQ(plan.cuboids.at(0).segments, 2);
  EXPECT_EQ(plan.cuboids.at(0).cells_read, 2);
  EXPECT_THAT(obstacles("SELECT item, count(*) FROM sales GROUP BY item"), HasSubstr("item"));
}

TEST_F(QueryTest, AFreshCubeIsPreferredToOneThatNeedsTheSource) {
  build_daily(1);
  engine_->clone_cube({"c"}, "d");
  write_days(2, 2);
  engine_->build({"d"}, control_);
  EXPECT_EQ(engine_->explain({kTotal}, {}, control_).report.aggregations.at(0).cube, "d");
}

TEST_F(QueryTest, AnExpressionThatFailsOnAnExcludedValueRunsOnTheRawRows) {
  write_day(1, "1,7,5\n2,jam,10\n");
  apply({.dimensions = "shop, item"});
  build();
  EXPECT_THAT(checked_answer("SELECT item::INT, sum(amount) FROM sales WHERE shop = 1 GROUP BY 1"),
              testing::EndsWith(": 7 5"));
}

TEST_F(QueryTest, ASnapshotTouchesNoFileAfterItsFirstQuery) {
  build_daily(2);
  EXPECT_EQ(answer(kByCity), "cube: Oslo 3, Rome 30");
  remove("home");
  remove("sales");
  sql::Result result;
  EXPECT_TRUE(engine_->query({kTotal}, {}, result, control_).warnings.empty());
  EXPECT_EQ(rows_of(result), "33");
}

TEST_F(QueryTest, AReaderWhoseFilesWereCleanedUpStartsAgain) {
  build_daily(3);
  bool merged = false;
  disk_.before_map = [&] {
    if (!std::exchange(merged, true)) {
      engine::Engine(options_).merge({"c"}, control_);
    }
  };
  EXPECT_EQ(answer(kTotal), "cube: 66");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(QueryTest, AReaderNoticesThatAnotherEngineRedefinedTheCube) {
  build_daily(2);
  engine::Engine reader(options_);
  sql::Result result;
  reader.query({"SELECT 1"}, {}, result, control_);
  apply({.model = ", partition: {column: dt}, filter: amount > 5"}, /*force=*/true);
  build();
  reader.query({kTotal}, {}, result, control_);
  EXPECT_EQ(rows_of(result), "33");
}

TEST_F(QueryTest, ReadersGetTheSameAnswerThroughBuildsAndMerges) {
  write_days(1, 8);
  apply({.cube = ", auto_merge: [2d, 4d]"});
  const auto read = [&](const std::stop_token& stop) {
    Control control;
    do {
      sql::Result result;
      engine_->query({kByCity}, {}, result, control);
      EXPECT_EQ(rows_of(result), "Oslo 36, Rome 360");
    } while (!stop.stop_requested());
  };
  const std::jthread first(read);
  const std::jthread second(read);
  for (int day = 1; day <= 8; ++day) {
    build_days(day, day);
  }
}

}  // namespace
}  // namespace cubit::test
