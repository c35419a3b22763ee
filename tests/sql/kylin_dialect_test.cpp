#include <map>

#include "base/text.hpp"
#include "sql/definition_binder.hpp"
#include "sql/shop.hpp"

namespace cubit::sql {
namespace {

using test::fails_with;
using testing::ElementsAre;

class KylinDialectTest : public testing::Test {
 protected:
  KylinDialectTest() {
    for (const auto& [name, select] : tables_) {
      database_.define_table(name, database_.describe(select));
    }
  }

  Result run(const std::string& sql) {
    Result result;
    Statement(database_, {sql, "q.sql", 1})
        .run([&](const std::string& table) { return tables_.at(table); }, result, control_);
    return result;
  }

  /// Rows are parted by ';' and values by '|'.
  std::string rows(const std::string& sql) { return join(lines_of(run(sql)), ";"); }
  std::string values(const std::string& list) { return rows("SELECT " + list); }

  std::vector<std::string> of_columns(const std::string& sql, std::string ResultColumn::* member) {
    std::vector<std::string> texts;
    for (const ResultColumn& column : run(sql).columns) {
      texts.push_back(column.*member);
    }
    return texts;
  }
  std::vector<std::string> labels(const std::string& sql) { return of_columns(sql, &ResultColumn::name); }
  std::vector<std::string> types(const std::string& sql) { return of_columns(sql, &ResultColumn::type_name); }

  auto running(const std::string& sql) {
    return [this, sql] { run(sql); };
  }

  const std::map<std::string, std::string> tables_ = {
      {"DEFAULT.SALES",
       "SELECT * FROM (VALUES (DATE '2012-01-01', 'ab', 1, 1.50, '9'), (DATE '2012-02-15', 'AB', 2, 2.75, "
       "'10'), (DATE '2012-05-31', NULL, 0, 4.00, '2.5')) t(DT, KIND, ITEMS, PRICE, CODE)"},
      {"EDW.DAYS", "SELECT DATE '2012-01-01' AS DT, 'new year' AS \"PIVOT\""},
      {"EDW.SALES", "SELECT 7 AS ITEMS"}};
  Database database_{{.dialect = Dialect::kKylin}};
  Control control_;
};

TEST_F(KylinDialectTest, JdbcFunctionEscapesNest) {
  EXPECT_EQ(values("{fn ucase({fn LCASE('aB')})}, {fn IFNULL(NULL, 2)}, {fn LOG(1)}, {fn CHAR(65)}"),
            "AB|2|0.0|A");
  EXPECT_EQ(values("{fn LOCATE('b', 'abab')}, {fn LOCATE('b', 'abab', 3)}, {fn LOCATE('a', 'abab', 4)}, "
                   "{fn LOCATE(NULL, 'a', 1)}, {fn INSERT('abcd', 2, 2, 'x')}"),
            "2|4|0|NULL|axd");
  EXPECT_THAT(types("SELECT {fn CURDATE()}, {fn NOW()}, {fn CONVERT('1', SQL_DOUBLE)}"),
              ElementsAre("DATE", "TIMESTAMP", "DOUBLE"));
  EXPECT_EQ(values("{fn CONVERT({fn CONVERT(2.7, SQL_BIGINT)}, SQL_VARCHAR)} || '!'"), "2!");
}

TEST_F(KylinDialectTest, JdbcLiteralsHaveTheirTypes) {
  EXPECT_THAT(types("SELECT {d '2012-01-02'}, {t '03:04:05'}, {ts '2012-01-02 03:04:05'}"),
              ElementsAre("DATE", "TIME", "TIMESTAMP"));
  EXPECT_EQ(rows("SELECT items FROM sales WHERE dt={d'2012-02-15'}"), "2");
}

TEST_F(KylinDialectTest, StringsCommentsAndQuotedNamesAreNotRewritten) {
  EXPECT_EQ(values("'{fn x()} default.t minus (' /* floor(a to b) */ -- {d 'x'}"),
            "{fn x()} default.t minus (");
  EXPECT_THAT(labels("SELECT 1 AS \"limit 1, 2\""), ElementsAre("limit 1, 2"));
}

TEST_F(KylinDialectTest, TimestampAddClampsMonthsAndKeepsDates) {
  EXPECT_EQ(
      values("TIMESTAMPADD(MONTH, 1, DATE '2012-01-31'), timestampadd(SQL_TSI_DAY, -1, DATE "
             "'2012-03-01'), TIMESTAMPADD(QUARTER, 1, TIMESTAMP '2012-01-01 01:00:00'), "
             "{fn TIMESTAMPADD(SQL_TSI_HOUR, 25, DATE '2012-01-01')}, TIMESTAMPADD(WEEK, 1, '2012-01-01')"),
      "2012-02-29|2012-02-29|2012-04-01 01:00:00|2012-01-02 01:00:00|2012-01-08 00:00:00");
  EXPECT_THAT(running("SELECT TIMESTAMPADD(DAYS, 1, dt) FROM sales"),
              fails_with(ErrorCode::kInvalidSql, "unit of time"));
}

TEST_F(KylinDialectTest, TimestampDiffCountsWholeUnitsTowardZero) {
  EXPECT_EQ(
      values(
          "TIMESTAMPDIFF(MONTH, DATE '2012-01-31', DATE '2012-02-01'), TIMESTAMPDIFF(WEEK, DATE "
          "'2012-01-13', DATE '2012-01-01'), TIMESTAMPDIFF(HOUR, DATE '2012-01-01', '2012-01-01 02:59:00')"),
      "0|-1|2");
  EXPECT_THAT(types("SELECT TIMESTAMPDIFF(DAY, dt, dt) FROM sales"), ElementsAre("INTEGER"));
}

TEST_F(KylinDialectTest, FloorToAUnitKeepsTheType) {
  EXPECT_EQ(
      values(
          "FLOOR(TIMESTAMP '2012-02-15 10:20:30' TO MONTH), FLOOR(DATE '2012-02-15' TO YEAR), "
          "FLOOR(TIMESTAMP '2012-02-15 10:20:30' TO MINUTE), FLOOR(DATE '2012-02-15' TO WEEK), FLOOR(2.5)"),
      "2012-02-01 00:00:00|2012-01-01|2012-02-15 10:20:00|2012-02-13|2");
}

TEST_F(KylinDialectTest, AFlooredTimeComparesByItsValue) {
  EXPECT_EQ(rows("SELECT dt FROM (SELECT dt + INTERVAL '15' DAY AS dt FROM sales OFFSET 0) WHERE FLOOR(dt TO "
                 "MONTH) <= DATE '2012-02-01'"),
            "2012-01-16");
}

TEST_F(KylinDialectTest, CeilToAUnitLeavesABoundaryAlone) {
  EXPECT_EQ(values("CEIL(DATE '2012-02-15' TO MONTH), CEIL(DATE '2012-02-01' TO MONTH), CEILING(TIMESTAMP "
                   "'2012-02-15 10:00:01' TO HOUR), CEIL(DATE '2012-02-15' TO QUARTER)"),
            "2012-03-01|2012-02-01|2012-02-15 11:00:00|2012-04-01");
}

TEST_F(KylinDialectTest, SundayIsDayOne) {
  EXPECT_EQ(
      values("DAYOFWEEK(DATE '2012-01-01'), EXTRACT(DOW FROM DATE '2012-01-07'), 2 * {fn DAYOFWEEK(DATE "
             "'2012-01-02')}"),
      "1|7|4");
}

TEST_F(KylinDialectTest, WeeksAreIsoAndOtherFieldsCountFromOne) {
  EXPECT_EQ(
      rows("SELECT WEEK(dt), EXTRACT(MONTH FROM dt), YEAR(dt), QUARTER(dt), DAYOFYEAR(dt) FROM edw.days"),
      "52|1|2012|1|1");
}

TEST_F(KylinDialectTest, ADatePlusDaysIsADate) {
  EXPECT_EQ(rows("SELECT dt + INTERVAL '3' DAY, dt - INTERVAL '1' MONTH, INTERVAL '100' DAY(3) + dt, "
                 "dt + 2 * INTERVAL '1' YEAR, dt + INTERVAL '1' HOUR FROM edw.days"),
            "2012-01-04|2011-12-01|2012-04-10|2014-01-01|2012-01-01 01:00:00");
}

TEST_F(KylinDialectTest, ANumberCastsToAnInterval) {
  EXPECT_EQ(values("DATE '2012-01-01' + CAST(366 AS INTERVAL DAY), CAST(1 + 1 AS INTERVAL HOUR)"),
            "2013-01-01|02:00:00");
}

TEST_F(KylinDialectTest, ADifferenceOfDatesIsAnInterval) {
  EXPECT_EQ(rows("SELECT (DATE '2012-03-05' - dt) DAY, CAST((DATE '2012-03-05' - dt) MONTH AS INTEGER), "
                 "(TIMESTAMP '2012-01-01 01:02:03' - dt) DAY(3) TO SECOND FROM edw.days"),
            "64 days|2|01:02:03");
}

TEST_F(KylinDialectTest, TheClockHasNoZone) {
  EXPECT_THAT(types("SELECT CURRENT_TIMESTAMP, CURRENT_TIME, CURRENT_DATE"),
              ElementsAre("TIMESTAMP", "TIME", "DATE"));
}

TEST_F(KylinDialectTest, AStringComparedWithADateIsOne) {
  EXPECT_EQ(
      rows("SELECT items FROM sales WHERE dt BETWEEN '2012-2-1' AND '2012-03-01' AND dt IN ('2012-02-15')"),
      "2");
}

TEST_F(KylinDialectTest, IntegersDivideToIntegers) {
  EXPECT_EQ(values("7 / 2, -7 / 2, 7.0 / 2, 7 / 2e0, NULL / 2"), "3|-3|3.5|3.5|NULL");
  EXPECT_EQ(rows("SELECT sum(items) / count(kind), sum(price) / 2 FROM sales"), "1|4.125");
}

TEST_F(KylinDialectTest, DividingAnExactNumberByZeroIsAnError) {
  for (const char* quotient : {"1 / 0", "items / 0", "6 / items", "price / items"}) {
    EXPECT_THAT(running(fmt::format("SELECT {} FROM sales", quotient)),
                fails_with(ErrorCode::kEvaluation, "Division by zero"))
        << quotient;
  }
  EXPECT_EQ(rows("SELECT CASE WHEN items <> 0 THEN 6 / items END, length(kind) / items FROM sales"),
            "6|2;3|1;NULL|NULL");
  EXPECT_EQ(rows("SELECT items FROM sales WHERE items <> 0 AND 6 / items = 3"), "2");
  EXPECT_EQ(values("1e0 / 0"), "inf");
}

TEST_F(KylinDialectTest, ADivisionSurvivesTheOptimizersCopies) {
  EXPECT_EQ(
      rows("WITH t AS NOT MATERIALIZED (SELECT -7 / (items + 1) AS q, price / (items + 1) AS r FROM sales) "
           "SELECT min(a.q), max(a.q), max(b.r), sum(a.q) / count(*) FROM t a, t b"),
      "-7|-2|4.0|-4");
  EXPECT_THAT(running("SELECT CAST(-2147483648 AS INTEGER) / (items - 1) FROM sales WHERE items = 0"),
              fails_with(ErrorCode::kEvaluation, "Overflow"));
}

TEST_F(KylinDialectTest, DecimalQuotientsHaveSixteenDigits) {
  EXPECT_EQ(values("1.0 / 3.0"), "0.3333333333333333");
}

TEST_F(KylinDialectTest, AveragesKeepTheirFraction) {
  EXPECT_EQ(rows("SELECT avg(items), avg(price) FROM sales WHERE kind IS NOT NULL"), "1.5|2.125");
}

TEST_F(KylinDialectTest, ASumOfIntegersIsCalledBigintButNeverWraps) {
  EXPECT_THAT(types("SELECT sum(items), sum(price) FROM sales"), ElementsAre("BIGINT", "DECIMAL(38,2)"));
  EXPECT_EQ(rows("SELECT sum(9223372036854775807) FROM sales"), "27670116110564327421");
}

TEST_F(KylinDialectTest, ACastToAnIntegerDropsTheFraction) {
  EXPECT_EQ(values("CAST(2.7 AS INTEGER), CAST(-2.7e0 AS BIGINT), CAST('2.7' AS INT), "
                   "CAST('9223372036854775807' AS BIGINT), CAST(NULL AS INT)"),
            "2|-2|2|9223372036854775807|NULL");
}

TEST_F(KylinDialectTest, ACastToADecimalRoundsToItsScale) {
  EXPECT_EQ(values("CAST(1.235 AS DECIMAL(5, 2)), CAST(1.2345 AS DECIMAL)"), "1.24|1.2345");
}

TEST_F(KylinDialectTest, TextComparedWithANumberIsReadAsOne) {
  EXPECT_EQ(rows("SELECT code FROM sales WHERE code = 3 OR code IN (2, 10)"), "10");
  EXPECT_EQ(rows("SELECT code FROM sales WHERE code < 10 AND 2 < code AND code BETWEEN -1 AND 9"), "9;2.5");
}

TEST_F(KylinDialectTest, ConstantConditionsMayChooseBetweenTypes) {
  EXPECT_EQ(rows("SELECT CASE WHEN '1' = '2' THEN 5 WHEN 1 = 1 THEN dt ELSE 6 END, "
                 "CASE WHEN 1 = 1 THEN 1 ELSE 0.5e0 END / 2 FROM edw.days"),
            "2012-01-01|0.5");
}

TEST_F(KylinDialectTest, HasTruncateAndRand) {
  EXPECT_EQ(values("TRUNCATE(-2.77, 1), TRUNCATE(2.77), RAND() < 1, RAND_INTEGER(1)"), "-2.7|2|true|0");
}

TEST_F(KylinDialectTest, ACaseOfLiteralsIsPaddedInTheResultAlone) {
  const std::string choice = "CASE WHEN items > 1 THEN 'TRUE' ELSE 'FALSE' END";
  EXPECT_EQ(rows(fmt::format("SELECT {0} AS big, count(*) FROM sales GROUP BY 1 ORDER BY {0}", choice)),
            "FALSE|2;TRUE |1");
  EXPECT_EQ(rows(fmt::format("SELECT {0} AS big FROM sales GROUP BY big HAVING big = 'TRUE'", choice)),
            "TRUE ");
}

TEST_F(KylinDialectTest, ACastToTextCutsAndCharPads) {
  EXPECT_EQ(values("CAST('abcd' AS VARCHAR(2)), CAST('abcd' AS CHAR(2)), CAST(1 AS CHAR(3)) || '!', "
                   "CAST('a' AS CHAR(3)) = 'a', CAST(CAST(12 AS VARCHAR(1)) AS VARCHAR(5))"),
            "ab|ab|1  !|true|1");
}

TEST_F(KylinDialectTest, ConcatIsNullIfAPartIs) {
  EXPECT_EQ(rows("SELECT CONCAT(kind, concat('-', items)) FROM sales"), "ab-1;AB-2;NULL");
}

TEST_F(KylinDialectTest, CallsThatDoubleAtEachLevelAreRefusedPastALimit) {
  const auto nested = [](int depth) {
    std::string text = "'abc'";
    for (int level = 0; level < depth; ++level) {
      text = fmt::format("OVERLAY({} PLACING 'x' FROM 2 FOR 1)", text);
    }
    return text;
  };
  EXPECT_EQ(values(nested(6)), "axc");
  EXPECT_THAT([&] { values(nested(40)); }, fails_with(ErrorCode::kInvalidSql, "nested too deeply"));
}

TEST_F(KylinDialectTest, SubstringCountsFromOne) {
  EXPECT_EQ(values("SUBSTRING('abcd', 2, 2), SUBSTRING('abcd' FROM 2 FOR 1), {fn SUBSTRING('abcd', 4)}"),
            "bc|b|d");
}

TEST_F(KylinDialectTest, LikeAndOrderHeedLetterCase) {
  EXPECT_EQ(rows("SELECT kind FROM sales WHERE kind LIKE 'a%' AND kind > 'Z'"), "ab");
}

TEST_F(KylinDialectTest, SimilarToHasTheWildcardsOfLike) {
  EXPECT_EQ(values("'abc' SIMILAR TO 'a%', 'abc' SIMILAR TO 'a.c', 'abc' SIMILAR TO '(x|a)_[^a_]', "
                   "'a%' SIMILAR TO 'a!%' ESCAPE '!', 'ab' NOT SIMILAR TO 'a!%' ESCAPE '!'"),
            "true|false|true|true|true");
  EXPECT_EQ(rows("SELECT items FROM sales WHERE 'abc' SIMILAR TO lower(sales.kind) || '_' -- end"), "1;2");
}

TEST_F(KylinDialectTest, HasOverlayAndInitcap) {
  EXPECT_EQ(values("OVERLAY('abcdef' PLACING 'XY' FROM 2), OVERLAY('abcdef' PLACING 'X' FROM 2 FOR 3), "
                   "INITCAP('hELLO wide-world 1st')"),
            "aXYdef|aXef|Hello Wide-World 1st");
}

TEST_F(KylinDialectTest, NamesAreFoundInAnyCase) {
  EXPECT_EQ(rows("SELECT max(\"items\") FROM \"default\".\"Sales\""), "2");
}

TEST_F(KylinDialectTest, LabelsAreFoldedUnlessQuoted) {
  EXPECT_THAT(labels("select kind, sum(price) as gmv, 1 as \"Mixed\", 2 as week from sales group by kind"),
              ElementsAre("KIND", "GMV", "Mixed", "WEEK"));
}

TEST_F(KylinDialectTest, ExpressionsAreLabelledByPosition) {
  EXPECT_THAT(labels("SELECT kind, sum(price), count(*) FROM sales GROUP BY kind"),
              ElementsAre("KIND", "EXPR$1", "EXPR$2"));
  EXPECT_EQ(rows("SELECT \"EXPR$0\" FROM (SELECT max(items) FROM sales)"), "2");
}

TEST_F(KylinDialectTest, TablesLiveInSchemas) {
  for (const char* table : {"sales", "\"DEFAULT\".SALES", "default.sales", "defaultCatalog.default.sales",
                            "\"defaultCatalog\".\"DEFAULT\".\"SALES\""}) {
    EXPECT_EQ(rows(fmt::format("SELECT max(sales.items), min(default.sales.items) FROM {}", table)), "2|0");
  }
  EXPECT_EQ(rows("SELECT edw.sales.items FROM Edw.Sales"), "7");
  EXPECT_EQ(rows(R"(SELECT edw.sales.*, "EDW"."SALES".* FROM edw.sales)"), "7|7");
  EXPECT_EQ(rows("SELECT items FROM sales s WHERE EXISTS (SELECT 1 FROM days WHERE days.dt = s.dt)"), "1");
  EXPECT_THAT(
      running("SELECT 1\nFROM edw.dayz"),
      fails_with(ErrorCode::kInvalidSql, "q.sql:2: There is no table 'EDW.DAYZ'. Did you mean 'EDW.DAYS'"));
}

TEST_F(KylinDialectTest, AWithClauseHidesATableOnlyInItsScope) {
  EXPECT_EQ(rows("WITH sales AS (SELECT max(items) + 1 AS items FROM sales) SELECT items FROM sales "
                 "UNION ALL SELECT min(items) FROM default.sales ORDER BY 1"),
            "0;3");
}

TEST_F(KylinDialectTest, WordsThatOnlyDuckDbReservesAreNames) {
  EXPECT_EQ(rows("SELECT pivot, 1 AS show FROM edw.days ORDER BY show"), "new year|1");
  EXPECT_EQ(rows("SELECT items FROM sales QUALIFY row_number() OVER (ORDER BY items) = 1"), "0");
}

TEST_F(KylinDialectTest, AKeywordIsAnAliasWithoutAs) {
  EXPECT_THAT(labels("SELECT count(*) level, 'a' name, INTERVAL '1' DAY, 2 type FROM sales OFFSET 0 ROWS"),
              ElementsAre("LEVEL", "NAME", "EXPR$2", "TYPE"));
}

TEST_F(KylinDialectTest, NullIsTheGreatestValue) {
  EXPECT_EQ(rows("SELECT kind FROM sales ORDER BY kind"), "AB;ab;NULL");
  EXPECT_EQ(rows("SELECT kind, rank() OVER (ORDER BY kind DESC) FROM sales ORDER BY kind DESC"),
            "NULL|1;ab|2;AB|3");
  EXPECT_EQ(rows("SELECT kind FROM sales ORDER BY kind DESC NULLS LAST"), "ab;AB;NULL");
}

TEST_F(KylinDialectTest, InGroupByAnAliasHidesAColumn) {
  EXPECT_EQ(rows("SELECT upper(kind) AS kind, count(*) FROM sales GROUP BY kind ORDER BY kind"),
            "AB|2;NULL|1");
  EXPECT_EQ(rows("SELECT upper(kind) AS k, grouping(k), 5 AS five FROM sales GROUP BY ROLLUP(k), five "
                 "HAVING k = 'AB' OR grouping(k) = 1 ORDER BY grouping(k)"),
            "AB|0|5;NULL|1|5");
  EXPECT_EQ(rows("SELECT sum(items) AS items FROM sales GROUP BY items ORDER BY 1"), "0;1;2");
}

TEST_F(KylinDialectTest, PagesInEveryWay) {
  for (const char* page : {"LIMIT 1 OFFSET 2", "OFFSET 2 ROWS FETCH NEXT 1 ROWS ONLY", "LIMIT 2,1"}) {
    EXPECT_EQ(rows(fmt::format("SELECT items FROM sales ORDER BY items {}", page)), "2") << page;
  }
}

TEST_F(KylinDialectTest, MinusIsExcept) {
  EXPECT_EQ(rows("SELECT items FROM sales MINUS SELECT 0 minus (SELECT 1)"), "2");
}

TEST_F(KylinDialectTest, WhatFollowsExplainMayStartWithPlanFor) {
  EXPECT_EQ(Statement(database_, {" plan for SELECT count(*) FROM sales"}).aggregations().size(), 1);
}

TEST_F(KylinDialectTest, AStarGivesEveryColumnOfEveryRow) {
  EXPECT_EQ(rows("SELECT * FROM sales WHERE items = 1"), "2012-01-01|ab|1|1.50|9");
}

TEST_F(KylinDialectTest, HasGroupingSets) {
  EXPECT_EQ(rows("SELECT grouping(kind), sum(items) FROM sales GROUP BY CUBE(kind) ORDER BY 2 DESC LIMIT 1"),
            "1|3");
}

TEST_F(KylinDialectTest, WindowsRunOverAggregates) {
  EXPECT_EQ(
      rows("SELECT lag(sum(items)) OVER (ORDER BY dt), ntile(3) OVER (ORDER BY dt), sum(sum(items)) OVER "
           "(ORDER BY dt ROWS 1 PRECEDING) FROM sales GROUP BY dt ORDER BY dt"),
      "NULL|1|1;1|2|3;2|3|2");
}

TEST_F(KylinDialectTest, AFrameThatOnlyFollowsStartsAtTheRow) {
  EXPECT_EQ(rows("SELECT sum(items) OVER (ORDER BY dt ROWS 1 FOLLOWING), count(*) OVER (ORDER BY dt RANGE "
                 "INTERVAL '50' DAY FOLLOWING), count(*) OVER (ORDER BY dt ROWS BETWEEN 1 PRECEDING AND 1 "
                 "FOLLOWING) FROM sales ORDER BY dt"),
            "3|2|2;2|1|3;0|1|2");
}

TEST_F(KylinDialectTest, RunsSupersetsTimeGrainsAndFilters) {
  const auto chart = [&](const std::string& grain) {
    return rows(
        fmt::format("SELECT {0} AS __timestamp, SUM(items) FROM \"DEFAULT\".\"SALES\" WHERE dt >= "
                    "CAST('2012-02-01' AS DATE) AND dt < CAST('2013-01-01 00:00:00' AS TIMESTAMP) "
                    "GROUP BY {0} ORDER BY 1 LIMIT 10000",
                    grain));
  };
  const std::string year = "FLOOR(CAST(dt AS TIMESTAMP) TO YEAR)";
  EXPECT_EQ(chart("CAST(FLOOR(CAST(dt AS TIMESTAMP) TO MONTH) AS DATE)"), "2012-02-01|2;2012-05-01|0");
  EXPECT_EQ(chart("CAST(TIMESTAMPADD(WEEK, WEEK(CAST(dt AS DATE)) - 1, " + year + ") AS DATE)"),
            "2012-02-12|2;2012-05-27|0");
  EXPECT_EQ(chart("CAST(TIMESTAMPADD(QUARTER, QUARTER(CAST(dt AS DATE)) - 1, " + year + ") AS DATE)"),
            "2012-01-01|2;2012-04-01|0");
}

TEST_F(KylinDialectTest, TableausProbesFindWhatCanBeDone) {
  const std::string one = R"( FROM (SELECT 1 AS "COL") AS "PROBE")";
  for (const std::string& probe : {std::string("SELECT 1"), "SELECT \"COL\"" + one + " LIMIT 1",
                                   "SELECT \"COL\" AS \"C\"" + one + " GROUP BY 1"}) {
    EXPECT_EQ(rows(probe), "1");
  }
  for (const std::string& probe :
       {"SELECT TOP 1 \"COL\"" + one, "SELECT \"COL\"" + one + " GROUP BY 2",
        "INSERT INTO \"T\" SELECT *" + one,
        std::string(R"(CREATE LOCAL TEMPORARY TABLE "T" ("COL" INTEGER) ON COMMIT PRESERVE ROWS)"),
        std::string(R"(DROP TABLE "T")")}) {
    EXPECT_THAT(running(probe), fails_with(ErrorCode::kInvalidSql)) << probe;
  }
}

TEST_F(KylinDialectTest, TableausTotalsFollowSql) {
  const std::string totals =
      R"(SELECT SUM(1), MIN(1), MAX(1) FROM (SELECT * FROM sales WHERE items > {}) "TableauSQL" HAVING (COUNT(1) > 0))";
  EXPECT_EQ(rows(fmt::format(fmt::runtime(totals), 0)), "2|1|1");
  EXPECT_EQ(rows(fmt::format(fmt::runtime(totals), 9)), "");
}

TEST_F(KylinDialectTest, RunsTableausJoinToATopN) {
  EXPECT_EQ(rows(R"(SELECT SUM("S"."PRICE") AS "sum_ok" FROM "DEFAULT"."SALES" "S" INNER JOIN (SELECT "DT" AS
                    "none_ok", SUM("ITEMS") AS "X__alias__0" FROM "SALES" GROUP BY 1 ORDER BY 2 DESC LIMIT 2) "t0"
                    ON ("S"."DT" = "t0"."none_ok"))"),
            "4.25");
}

TEST_F(KylinDialectTest, RunsPowerBisSums) {
  EXPECT_EQ(rows("SELECT SUM(CAST(price AS DOUBLE)), SUM({fn CONVERT(items, SQL_DOUBLE)}) FROM sales"),
            "8.25|3.0");
}

TEST_F(KylinDialectTest, RunsCognossIntervals) {
  EXPECT_EQ(rows("SELECT dt + INTERVAL FLOOR(1.5) DAY FROM edw.days"), "2012-01-02");
}

TEST_F(KylinDialectTest, TheVersionIsKylins) { EXPECT_EQ(values("VERSION()"), "3.1.3"); }

TEST_F(KylinDialectTest, BrokenTextIsASyntaxError) {
  for (const char* sql :
       {"", "SELECT {fn", "SELECT {fn ucase('a')", "SELECT 'a", "SELECT ) DAY", "SELECT CAST()",
        "SELECT CAST(1 AS)", "SELECT 'a' SIMILAR TO", "SELECT FLOOR(TO DAY)", "1 FOLLOWING)",
        "SELECT TIMESTAMPADD()", "SELECT TIMESTAMPADD(DAY)", "SELECT kylin_floor()", "SELECT CONVERT(,a)",
        "SELECT (-) DAY(", "SELECT 1 LIMIT ,", "SELECT \"defaultCatalog\"."}) {
    EXPECT_THAT(running(sql), fails_with(ErrorCode::kInvalidSql)) << sql;
  }
}

TEST_F(KylinDialectTest, ADefinitionMeansWhatItsTextDoesInAQuery) {
  const BoundModel model = bind_model(database_, {.name = {"m"}, .fact = {"DEFAULT.SALES"}});
  for (const std::string text :
       {"DAYOFWEEK(dt)", "FLOOR(dt TO MONTH)", "{fn CONVERT(price, SQL_INTEGER)} / 2",
        "TIMESTAMPADD(DAY, items, dt)", "7 / (items + 1)", "CAST(code AS CHAR(3))", "kind SIMILAR TO 'a%'",
        "CONCAT(kind, code)"}) {
    const BoundExpr stored = bind_expression(database_, model, {text});
    const std::string query = fmt::format("SELECT {} FROM sales", text);
    const Statement grouped(database_, {query + " GROUP BY 1"});
    EXPECT_EQ(meaning_of(*grouped.aggregations()[0].groups.at(0), std::vector{model.nodes[0].meaning}),
              stored.meaning);
    const std::string from_stored =
        fmt::format("SELECT {} FROM ({}) AS {}", stored.sql, tables_.at("DEFAULT.SALES"),
                    quote_name(model.nodes[0].alias));
    EXPECT_EQ(lines_of(database_.query(from_stored, control_)), lines_of(run(query))) << text;
  }
}

TEST_F(KylinDialectTest, CubitsOwnSqlIsNotTranslated) {
  EXPECT_THAT(lines_of(database_.query("SELECT 7 / 2, concat('a', NULL)", control_)), ElementsAre("3.5|a"));
}

}  // namespace
}  // namespace cubit::sql
