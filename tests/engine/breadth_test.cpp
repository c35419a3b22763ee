#include "engine/shop.hpp"

namespace cubit::test {
namespace {

using testing::ElementsAre;

using BreadthTest = ShopTest;

constexpr const char* kOnTeaDays =
    "SELECT sum(amount) FROM sales WHERE dt IN (SELECT dt FROM sales WHERE item = 'tea' AND amount > 1)";

TEST_F(BreadthTest, ParametersReachTheCubeAsConstants) {
  build_daily(3);
  const std::string sql = "SELECT sum(amount) FROM star WHERE dt >= ? AND city = ?";
  EXPECT_EQ(answer(sql, {.parameters = {{"2024-01-02"}, {"Rome"}}}), "cube: 50");
  EXPECT_EQ(answer(sql, {.parameters = {{"2024-01-03"}, {"Oslo"}}}), "cube: 3");
  EXPECT_EQ(answer(sql, {.parameters = {{"2024-01-03"}, {}}}), "cube: NULL");
}

TEST_F(BreadthTest, ATextDimensionIsComparedWithADateInTheCube) {
  write_day(1, "1,2024-1-9,1\n1,2024-01-10,2\n2,2024-02-01 08:00,4\n1,infinity,8\n");
  apply({.dimensions = "item::VARCHAR"});
  build();
  EXPECT_EQ(checked_answer("SELECT sum(amount) FROM sales WHERE item::VARCHAR > DATE '2024-01-09'"),
            "cube: 14");
}

TEST_F(BreadthTest, FactRowsThatAreJoinedWithCellsShowInTheRoute) {
  build_daily(3);
  EXPECT_EQ(checked_answer(kOnTeaDays), "mixed: 55");
  const engine::Explanation explanation = engine_->explain({kOnTeaDays}, {}, control_);
  EXPECT_EQ(explanation.report.route, engine::Route::kMixed);
  EXPECT_THAT(explanation.tables_read, ElementsAre("sales"));
  EXPECT_THAT([&] { answer(kOnTeaDays, {.pushdown = false}); }, fails_with(ErrorCode::kNoCube, "item"));
}

TEST_F(BreadthTest, ALookupIsJoinedWithCellsWithoutPushdown) {
  build_daily(3);
  EXPECT_EQ(answer("SELECT sum(amount) FROM star WHERE city IN (SELECT city FROM shops WHERE id = 1)",
                   {.pushdown = false}),
            "cube: 6");
}

TEST_F(BreadthTest, ASubqueryMayNotMissFrozenRows) {
  build_daily(3, {.cube = ", freeze_after: 1d"});
  remove("sales/dt=2024-01-02");
  for (const char* sql :
       {kOnTeaDays, "SELECT sum(amount) FROM sales WHERE dt IN (SELECT dt FROM sales ORDER BY item LIMIT 9)",
        "SELECT count(*) FROM shops JOIN (FROM sales LIMIT 9) ON shop = id"}) {
    EXPECT_THAT([&] { answer(sql); }, fails_with(ErrorCode::kNoCube, "frozen")) << sql;
  }
}

}  // namespace
}  // namespace cubit::test
