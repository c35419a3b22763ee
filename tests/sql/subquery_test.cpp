#include "sql/shop.hpp"

namespace cubit::sql {
namespace {

using testing::ElementsAre;

using SubqueryTest = ShopTest;

std::string totals(const std::string& from) {
  return "SELECT channel, count(*), sum(amount) FROM " + from + " GROUP BY channel";
}

TEST_F(SubqueryTest, WhatIsNoTableIsJoinedAsAnOpaqueRelation) {
  for (const char* from : {
           "sales, range(2)",
           "sales JOIN (VALUES (1), (1), (NULL), (4)) v(id) ON shop_id = id",
           "(FROM shops ORDER BY id LIMIT 2) JOIN sales ON shop_id = id",
           "sales LEFT JOIN (SELECT id, rank() OVER (ORDER BY city) AS place FROM shops) ON shop_id = id "
           "WHERE place IS DISTINCT FROM 1",
           "sales LEFT JOIN (shops s JOIN regions r ON region_id = r.id) ON shop_id = s.id WHERE name IS "
           "NULL",
           "sales LEFT JOIN (SELECT id, 1 AS one FROM shops) ON shop_id = id WHERE one IS NULL",
           "sales JOIN (shops s FULL JOIN regions r ON region_id = r.id) ON shop_id = s.id",
           "sales, LATERAL (SELECT unnest([shop_id, 2]) AS part) WHERE part > 1",
           "sales LEFT JOIN LATERAL (FROM shops WHERE id < shop_id ORDER BY id LIMIT 2) ON true",
           "sales WHERE EXISTS (FROM shops WHERE id = 9)",
           "sales WHERE shop_id = (SELECT id FROM shops WHERE id = 2)",
           "sales WHERE (SELECT city FROM shops WHERE id = shop_id) <> 'city 1'",
           "sales WHERE EXISTS (FROM shops WHERE id > shop_id)",
       }) {
    expect_answerable(totals(from));
  }
}

TEST_F(SubqueryTest, TheSubqueryOfATestIsADistinctAndIsAnsweredFirst) {
  for (const char* from : {
           "sales WHERE shop_id IN (SELECT region_id FROM shops)",
           "sales WHERE shop_id NOT IN (SELECT region_id FROM shops)",
           "sales WHERE shop_id NOT IN (SELECT id FROM shops WHERE id > 9)",
           "sales WHERE (shop_id IN (SELECT region_id FROM shops)) IS NULL OR quantity = 1",
           "sales WHERE (shop_id, quantity) IN (SELECT id, id FROM shops)",
           "sales WHERE quantity + 1 > ALL (SELECT id FROM shops)",
           "sales WHERE EXISTS (FROM shops WHERE id = shop_id AND city <> 'city 1')",
           "sales WHERE NOT EXISTS (FROM shops WHERE region_id = shop_id)",
           "sales WHERE quantity IN (SELECT region_id FROM shops WHERE id = shop_id)",
           "sales WHERE quantity NOT IN (SELECT region_id FROM shops WHERE id = shop_id)",
           "sales SEMI JOIN shops ON shop_id = region_id",
           "sales ANTI JOIN shops ON shop_id = region_id AND quantity > id",
       }) {
    expect_answerable(totals(from), 2);
  }
  expect_answerable("SELECT city FROM shops WHERE id IN (SELECT shop_id FROM sales WHERE quantity = 1)", 1,
                    {"shops"});
  expect_answerable("SELECT channel FROM sales UNION SELECT city FROM shops", 2);
  expect_answerable("SELECT shop_id FROM sales EXCEPT SELECT region_id FROM shops", 2);
  expect_answerable("SELECT shop_id FROM sales EXCEPT ALL SELECT region_id FROM shops", 0,
                    {"sales", "shops"});
}

TEST_F(SubqueryTest, AggregationsWithinAnOpaqueRelationComeFirst) {
  const std::string best = "(SELECT dt AS day, sum(amount) FROM sales GROUP BY dt ORDER BY 2 DESC LIMIT 3)";
  expect_answerable(totals("sales JOIN " + best + " ON dt = day"), 2);
  expect_answerable(totals("sales WHERE amount > (SELECT avg(amount) FROM sales)"), 2);
  expect_answerable("WITH best AS " + best + ", late AS (FROM best WHERE day > '2024-01-01') " +
                        totals("sales JOIN late ON dt = late.day JOIN best ON dt >= best.day") +
                        " UNION ALL SELECT day::VARCHAR, 0, 0 FROM best",
                    2);
}

TEST_F(SubqueryTest, AJoinAsksOnlyForTablesThatNoAnswerReplaces) {
  Statement statement(database_, {"SELECT count(*) FROM sales, regions, (SELECT max(id) FROM shops)"});
  ASSERT_EQ(statement.aggregations().size(), 2);
  std::vector<std::string> asked;
  statement.join_with([&](const std::string& table) { return raw_rows(asked.emplace_back(table)); });
  const auto join = [&] {
    asked.clear();
    return statement.evaluator().join(statement.aggregations()[1], {}, 3, std::vector{1, 2}, {}, {},
                                      control_);
  };
  EXPECT_EQ(join().input_rows.size(), 6);
  EXPECT_THAT(asked, ElementsAre("regions", "shops"));
  statement.answer(0, database_.query("SELECT 4::BIGINT", control_).values);
  EXPECT_EQ(join().input_rows.size(), 6);
  EXPECT_THAT(asked, ElementsAre("regions"));
}

TEST_F(SubqueryTest, AnAggregateCorrelatedByEqualityIsAnOrdinaryOne) {
  for (const char* subquery : {
           "SELECT sum(amount) FROM sales WHERE shop_id = id",
           "SELECT count(*) FROM sales WHERE shop_id = region_id",
           "SELECT count(*) FROM sales WHERE shop_id IS NOT DISTINCT FROM region_id",
           "SELECT count(*) + id FROM sales WHERE shop_id = id * 2 - 1 AND quantity = region_id AND id <> 2",
           "SELECT max(n) FROM (SELECT count(*) AS n FROM sales WHERE id = shop_id GROUP BY ROLLUP (shop_id, "
           "dt))",
           "SELECT count(*) FROM (SELECT DISTINCT dt FROM sales WHERE shop_id = id AND quantity < 2)",
           "SELECT dt FROM sales WHERE shop_id = id GROUP BY dt ORDER BY sum(amount) DESC LIMIT 1",
       }) {
    expect_answerable(fmt::format("SELECT id, ({}) FROM shops", subquery), 1, {"shops"});
  }
  expect_answerable(totals("sales s WHERE dt = (SELECT max(dt) FROM sales WHERE quantity = s.quantity)"), 2);
  expect_answerable(
      "SELECT dt, sum(amount), (SELECT sum(amount) FROM sales WHERE dt = s.dt - 1) FROM sales s GROUP BY dt",
      2);
}

TEST_F(SubqueryTest, TheBranchesOfAUnionAllAreAggregatedFirst) {
  const std::string both =
      "(SELECT channel, amount, 'old' AS age FROM sales WHERE dt < '2024-01-01' UNION ALL "
      "SELECT city, id, 'new' FROM shops UNION ALL SELECT channel, -amount, NULL FROM sales)";
  for (const std::string rest :
       {"", "WHERE amount > 1e9", "WHERE channel <> 'web' GROUP BY CUBE (age, channel)"}) {
    const std::string sql =
        "SELECT count(*), count(channel) FILTER (amount > 3), sum(amount), min(channel) FROM " + both + rest;
    expect_answerable(sql, 3);
    const std::string plain =
        fmt::format("WITH sales AS ({}), shops AS ({}) {}", raw_rows("sales"), raw_rows("shops"), sql);
    EXPECT_THAT(lines_of(run_on_raw_rows(sql)),
                testing::UnorderedElementsAreArray(lines_of(database_.query(plain, control_))));
  }
  expect_answerable("SELECT count(DISTINCT channel) FROM " + both, 0, {"sales", "shops"});
}

TEST_F(SubqueryTest, AJoinThatFailsLeavesTheStatementRunnable) {
  Statement statement(database_,
                      {"SELECT count(*) FROM sales, range(2) WHERE channel::INT > range AND dt IS NULL"});
  const Aggregation& failing = statement.aggregations().back();
  const Expr channel{Expr::Kind::kColumn, {TypeId::kVarchar}, "channel", 0};
  const Result cells = database_.query("SELECT 'web'", control_);
  const std::vector<Input> inputs = {{&channel, cells.values.data()}};
  const std::vector<const Expr*> filters = {failing.filters.front().get()};
  EXPECT_THAT([&] { statement.evaluator().join(failing, inputs, 1, std::vector{1}, filters, {}, control_); },
              test::fails_with(ErrorCode::kEvaluation, "web"));
  EXPECT_THAT(lines_of(run(statement)), ElementsAre("0"));
}

}  // namespace
}  // namespace cubit::sql
