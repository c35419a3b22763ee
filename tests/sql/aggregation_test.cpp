#include "sql/shop.hpp"

namespace cubit::sql {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class AggregationTest : public ShopTest {
 protected:
  std::string obstacle_of(const std::string& sql) {
    const Statement statement(database_, {sql});
    return statement.aggregations().front().obstacle.value_or("none in " + sql);
  }

  std::vector<std::string> filters_of(const std::string& condition) {
    const Statement statement(database_, {"SELECT count(*) FROM sales WHERE " + condition});
    std::vector<std::string> filters;
    for (const ExprPtr& filter : statement.aggregations().front().filters) {
      filters.push_back(describe(*filter, std::vector<std::string>(1)));
    }
    return filters;
  }
};

TEST_F(AggregationTest, EveryWayToWriteAJoinFlattensExactly) {
  for (const char* from : {
           "sales, shops WHERE shop_id = id",
           "sales JOIN shops ON shop_id = id AND quantity > 2 AND quantity + id < 9",
           "sales JOIN (SELECT id AS shop_id, city FROM shops) USING (shop_id)",
           "sales JOIN shops ON shop_id = id OR shop_id IS NULL",
           "sales JOIN shops ON shop_id IS NOT DISTINCT FROM region_id",
           "sales LEFT JOIN shops ON shop_id = id",
           "sales LEFT JOIN shops ON shop_id = id AND city <> 'city 1' WHERE id IS NULL OR quantity > 4",
           "sales LEFT JOIN shops ON shop_id = id AND quantity > 4",
           "shops RIGHT JOIN sales ON shop_id = id",
           "sales LEFT JOIN (SELECT id + 1 AS next, city FROM shops WHERE id > 1) ON shop_id = next",
           "days JOIN (sales LEFT JOIN shops ON shop_id = id) ON dt = day AND (holiday OR city IS NULL)",
           "(FROM sales WHERE quantity < 5) LEFT JOIN shops s ON shop_id = s.id LEFT JOIN regions r ON "
           "region_id = r.id",
       }) {
    for (const bool outside : {false, true}) {
      joins_outside_ = outside;
      expect_answerable(fmt::format("SELECT city, count(*), sum(amount) FROM {} GROUP BY city", from));
    }
  }
}

TEST_F(AggregationTest, GroupingSetsFiltersAndDistinctFlattenExactly) {
  expect_answerable(
      "SELECT channel, dt, grouping(dt, channel), min(weight) FROM sales GROUP BY ROLLUP (channel, dt)");
  expect_answerable("SELECT count(*) FROM sales GROUP BY GROUPING SETS ((), ())");
  expect_answerable("SELECT count(DISTINCT shop_id), mean(quantity) FILTER (channel LIKE 'w%') FROM sales");
  expect_answerable("SELECT sum(amount) FROM sales WHERE dt > DATE '2030-01-01'");
  expect_answerable("SELECT DISTINCT channel, year(dt), channel FROM sales ORDER BY 2");
  expect_answerable(
      "SELECT CASE WHEN quantity < 3 THEN 'few' END, max(-amount) FROM (FROM sales ORDER BY dt) GROUP BY 1");
}

TEST_F(AggregationTest, AggregationsAreFoundWhereverTheyStand) {
  database_.define_view("totals", "SELECT channel, sum(amount) AS total FROM sales GROUP BY channel");
  expect_answerable("SELECT max(total) FROM totals");
  expect_answerable("SELECT channel, rank() OVER (ORDER BY total) FROM totals");
  expect_answerable("SELECT count(*) FROM sales UNION ALL SELECT count(*) FROM shops", 2);
  expect_answerable("SELECT city, (SELECT sum(amount) FROM sales) FROM shops", 1, {"shops"});
  expect_answerable("SELECT count(*) FROM shops WHERE id IN (SELECT DISTINCT shop_id FROM sales)", 2);
  expect_answerable("SELECT *, (SELECT count(*) FROM shops WHERE id * 1000 < total) FROM totals", 1,
                    {"shops"});
  expect_answerable("SELECT (SELECT max(total) FROM totals WHERE total > id * 1000) FROM shops", 1,
                    {"shops"});
  expect_answerable(
      "WITH RECURSIVE up(n) AS (SELECT 1::BIGINT UNION ALL SELECT n + k FROM up, (SELECT count(*) k FROM "
      "shops) "
      "WHERE n < 20) FROM up");
}

TEST_F(AggregationTest, WithClausesAreFollowedAndReadOnlyIfStillNeeded) {
  const std::string web =
      "WITH web AS MATERIALIZED (SELECT shop_id, amount * 2 AS twice FROM sales WHERE channel = 'web') ";
  expect_answerable(web + "SELECT shop_id, sum(twice) FROM web GROUP BY 1");
  expect_answerable(web +
                    "SELECT sum(a.twice), max(b.twice) FROM web a JOIN web b ON a.shop_id = b.shop_id + 1");
  expect_answerable(web + "SELECT twice / (SELECT sum(twice) FROM web) FROM web", 1, {"sales"});
  expect_answerable(web + ", unused AS (SELECT count(*) FROM web) SELECT count(*) FROM shops");
  for (const char* hint : {"", "MATERIALIZED", "NOT MATERIALIZED"}) {
    expect_answerable(
        fmt::format("WITH t AS {} (SELECT dt, count(*) n FROM sales GROUP BY dt) FROM t a JOIN t b ON a.dt = "
                    "b.dt + 1 LIMIT 99",
                    hint));
  }
}

TEST_F(AggregationTest, WhatCannotBeFlattenedExactlySaysWhy) {
  const std::vector<std::pair<std::string, const char*>> cases = {
      {"count(*) FROM sales WHERE random() < 0.5", "random()"},
      {"sum(list_sum(list_transform([quantity], x -> x + 1))) FROM sales", "lambda"},
      {"count(list_aggregate([channel], 'string_agg', '-')) FROM sales", "list_aggregate()"},
      {"count(*) FROM sales GROUP BY date_part(['year', 'day'], dt).day", "date_part()"},
      {"quantile_cont(amount, -0.9) FROM sales", "quantile_cont()"},
      {"count(*) FROM sales GROUP BY channel COLLATE nocase", "COLLATE"},
      {"DISTINCT channel COLLATE nocase FROM sales", "COLLATE"},
      {"DISTINCT ON (channel) channel, dt FROM sales", "DISTINCT ON"},
      {"DISTINCT channel FROM sales ORDER BY dt", "DISTINCT ON"},
      {"count(*) FROM sales USING SAMPLE 5", "sampled"},
      {"count(*) FROM (FROM sales LIMIT 5)", "LIMIT"},
      {"first(amount) FROM sales", "order"},
      {"count(*) FROM sales FULL JOIN shops ON shop_id = id", "FULL JOIN"},
      {"count(*) FROM sales, (SELECT random() AS chance) WHERE weight < chance", "random()"},
      {"count(*) FROM sales JOIN (FROM shops USING SAMPLE 2) ON shop_id = id", "sampled"},
      {"(SELECT count(*) FROM sales WHERE shop_id < id) FROM shops", "equality"},
      {"(SELECT sum(amount + id) FROM sales WHERE shop_id = id) FROM shops", "equality"},
      {"(SELECT count(*) FROM sales WHERE id > 2) FROM shops", "equality"},
      {"count(*) FROM sales GROUP BY to_days(quantity)", "INTERVAL"},
      {"count(*) FROM sales WHERE age(dt::TIMESTAMP) > INTERVAL 1 DAY", "clock"},
      {"count(CASE WHEN quantity > 99 THEN 'x'::INTEGER END) FROM sales", "constant"},
  };
  for (const auto& [sql, cause] : cases) {
    EXPECT_THAT(obstacle_of("SELECT " + sql), HasSubstr(cause));
  }
}

TEST_F(AggregationTest, AnAggregationWithAnObstacleStillNamesItsTables) {
  const Statement statement(database_, {"SELECT count(*) FROM SALES FULL JOIN shops ON shop_id = id"});
  const Aggregation& aggregation = statement.aggregations().front();
  EXPECT_THAT(aggregation.relations, ElementsAre(testing::Field(&Relation::table, "sales"),
                                                 testing::Field(&Relation::table, "shops")));
  EXPECT_THAT(aggregation.calls, IsEmpty());
}

TEST_F(AggregationTest, InliningThatDoublesAtEachLevelIsCutShort) {
  std::string rows = "SELECT weight AS x FROM sales";
  for (int level = 0; level < 40; ++level) {
    rows = "SELECT x + x AS x FROM (" + rows + ")";
  }
  EXPECT_THAT(obstacle_of("SELECT sum(x) FROM (" + rows + ")"), HasSubstr("terms"));
}

TEST_F(AggregationTest, ALongListIsNoObstacleButDeepNestingIs) {
  std::string list = "0";
  std::string nested = "weight";
  for (int item = 1; item < 600; ++item) {
    list += fmt::format(", {}, {}", item, -item);
    nested += " + weight";
  }
  expect_answerable("SELECT count(*) FROM sales WHERE quantity IN (" + list + ")");
  EXPECT_THAT(obstacle_of("SELECT sum(" + nested + ") FROM sales"), HasSubstr("nested"));
}

TEST_F(AggregationTest, FiltersArriveAsConjunctsWithFoldedConstants) {
  EXPECT_THAT(filters_of("quantity BETWEEN 1 AND 1 + 2 AND 1 = 1"),
              ElementsAre("CAST(quantity AS INTEGER) >= 1", "CAST(quantity AS INTEGER) <= 3"));
  EXPECT_THAT(filters_of("channel NOT IN ('a', 'b''s')"), ElementsAre("NOT (channel IN ('a', 'b''s'))"));
  EXPECT_THAT(filters_of("dt = '2024-01-02' OR (shop_id = 1 OR shop_id IS NULL)"),
              ElementsAre("dt = DATE '2024-01-02' OR shop_id = 1 OR shop_id IS NULL"));
  EXPECT_THAT(filters_of("dt < current_date"), ElementsAre(testing::StartsWith("dt < DATE '2")));
}

TEST_F(AggregationTest, OnlyCastsThatKeepEveryValueAreStrippedFromArguments) {
  const Statement statement(database_,
                            {"SELECT sum(weight), sum(quantity::BIGINT::HUGEINT), sum(shop_id::SMALLINT), "
                             "sum(quantity::UBIGINT) FROM sales"});
  std::vector<std::string> arguments;
  for (const AggregateCall& call : statement.aggregations().front().calls) {
    arguments.push_back(describe(*call.arguments.front(), std::vector<std::string>(1)));
  }
  EXPECT_THAT(arguments,
              ElementsAre("weight", "quantity", "CAST(shop_id AS SMALLINT)", "CAST(quantity AS UBIGINT)"));
}

TEST_F(AggregationTest, ACastThatLosesNothingMovesFromTheArgumentToTheResult) {
  const std::string sql =
      "SELECT sum(amount::DOUBLE), avg(quantity::DOUBLE), sum(amount::DECIMAL(20, 4)), "
      "max(shop_id::DECIMAL(12, 2)), count(DISTINCT quantity::FLOAT), min(quantity::DOUBLE) FROM sales";
  const Statement statement(database_, {sql});
  for (const AggregateCall& call : statement.aggregations().front().calls) {
    EXPECT_EQ(call.arguments.front()->kind, Expr::Kind::kColumn) << call.function;
  }
  expect_answerable(sql);
  expect_answerable(
      "SELECT sum(amount::DECIMAL(10, 1)), sum(amount::INTEGER), max(amount::VARCHAR) FROM sales");
}

TEST_F(AggregationTest, ConstantNumbersAreParametersAndATupleIsItsParts) {
  const Statement statement(database_, {"SELECT approx_quantile(amount, 0.25), quantile_cont(amount, 0.9), "
                                        "corr(weight, 2), count(DISTINCT (dt, channel)), sum(1) FROM sales"});
  const std::vector<AggregateCall>& calls = statement.aggregations().front().calls;
  ASSERT_EQ(calls.size(), 5);
  EXPECT_THAT(calls[0].parameters, ElementsAre(0.25));
  EXPECT_THAT(calls[1].parameters, ElementsAre(0.9));
  EXPECT_THAT(calls[2].parameters, ElementsAre(2));
  EXPECT_EQ(calls[2].arguments.size(), 1);
  EXPECT_EQ(calls[3].arguments.size(), 2);
  EXPECT_THAT(calls[4].parameters, IsEmpty());
}

TEST_F(AggregationTest, AListConstantHasItsElements) {
  const Statement statement(database_, {"SELECT count(['a', 'b']) FROM sales"});
  const Expr& list = *statement.aggregations().front().calls.at(0).arguments.at(0);
  ASSERT_EQ(list.arguments.size(), 2);
  EXPECT_EQ(list.arguments[1]->value, Value("b"));
}

TEST_F(AggregationTest, OnlyALimitStraightOverAnOrderByOneCallIsATop) {
  const auto top_of = [&](const std::string& rest) {
    const Statement statement(database_,
                              {"SELECT dt, count(*) n, sum(amount) total FROM sales GROUP BY dt " + rest});
    return statement.aggregations().front().top;
  };
  EXPECT_THAT(top_of("ORDER BY total DESC, dt LIMIT 3 OFFSET 2"),
              testing::Optional(testing::FieldsAre(1, true, false, 5)));
  EXPECT_THAT(top_of("ORDER BY n NULLS FIRST LIMIT 1"),
              testing::Optional(testing::FieldsAre(0, false, true, 1)));
  for (const char* rest :
       {"ORDER BY n", "LIMIT 3", "ORDER BY dt, n LIMIT 3", "ORDER BY n + 1 LIMIT 3",
        "HAVING n > 1 ORDER BY n LIMIT 3", "QUALIFY rank() OVER () > 0 ORDER BY n LIMIT 3"}) {
    EXPECT_FALSE(top_of(rest)) << rest;
  }
}

TEST_F(AggregationTest, TheEvaluatorComputesAnyNodeFromItsInputs) {
  Statement statement(database_,
                      {"SELECT count(*) FROM (SELECT year(dt) AS y, channel AS c FROM sales) GROUP BY "
                       "CASE WHEN y NOT IN (2023, 2025) THEN coalesce(upper(c), '?') END, c::INTEGER"});
  const std::vector<ExprPtr>& groups = statement.aggregations().front().groups;
  const Expr& year = *groups[0]->arguments[0]->arguments[0]->arguments[0];
  const Expr& channel = *groups[1]->arguments[0];
  const Result given =
      database_.query("SELECT 2023 + i % 2, ['a', 'b', NULL][i % 3 + 1] FROM range(5000) t(i)", control_);
  const std::vector<Input> inputs = {{&year, &given.values[0]}, {&channel, &given.values[1]}};

  const Column values = statement.evaluator().evaluate(*groups[0], inputs, 5000);
  EXPECT_EQ(values.value(4998), Value());
  EXPECT_EQ(values.value(4999), Value("B"));
  EXPECT_EQ(values.value(4997), Value("?"));
  EXPECT_THAT([&] { statement.evaluator().evaluate(*groups[1], inputs, 5000); },
              test::fails_with(ErrorCode::kEvaluation));
  EXPECT_EQ(run_on_raw_rows("SELECT 1").row_count(), 1);
}

}  // namespace
}  // namespace cubit::sql
