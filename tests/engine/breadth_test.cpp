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

class ViewTest : public ShopTest {
 protected:
  engine::ApplyReport apply_yaml(const std::string& yaml) {
    return engine_->apply({.path = folder_.write("views.yaml", yaml), .project = "shop"});
  }
};

TEST_F(ViewTest, AViewIsAnsweredFromTheCubeAndSurvivesARestartAndAnExport) {
  build_daily(3);
  EXPECT_THAT(
      apply_yaml("views:\n"
                 "  Best: SELECT max(total) FROM (SELECT sum(amount) AS total FROM late GROUP BY city)\n"
                 "  late: |\n"
                 "    SELECT city, amount FROM star -- text, compared with a date\n"
                 "    WHERE dt::VARCHAR > DATE '2024-01-01'\n")
          .changes,
      ElementsAre("Create view late", "Create view Best"));
  restart();
  EXPECT_EQ(checked_answer("FROM best"), "cube: 50");
  EXPECT_THAT(apply_yaml(engine_->export_yaml()).changes, testing::IsEmpty());
  EXPECT_THAT(apply_yaml("views: {late: FROM star}").changes, ElementsAre("Change view late"));
  EXPECT_EQ(checked_answer("FROM best"), "cube: 60");
}

TEST_F(ViewTest, AMistakeInAViewIsRefusedWithItsPlace) {
  build_daily(1);
  for (const auto& [views, cause] : {std::pair{"{v: SELECT amont FROM sales}", "views.yaml:1"},
                                     {"{a: FROM b, b: FROM a}", "view 'b'"},
                                     {"{Sales: SELECT 1}", "name of a table"},
                                     {"{v: SELECT $1}", "parameter"},
                                     {"{v: FROM read_text('views.yaml')}", "not available"}}) {
    EXPECT_THAT([&] { apply_yaml(std::string("views: ") + views); },
                fails_with(ErrorCode::kInvalidDefinition, cause));
  }
}

}  // namespace
}  // namespace cubit::test
