#include <thread>

#include "sql/shop.hpp"

namespace cubit::sql {
namespace {

using test::fails_with;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class StatementTest : public ShopTest {
 protected:
  /// `line` counts from the statement's own.
  void expect_refusal(const std::string& sql, const std::string& message, int line = 0) {
    const auto bind = [&] { const Statement statement(database_, {sql, "report.sql", 10}); };
    EXPECT_THAT(bind, fails_with(ErrorCode::kInvalidSql, message)) << sql;
    EXPECT_THAT(bind,
                testing::ThrowsMessage<UserError>(AllOf(StartsWith(fmt::format("report.sql:{}: ", 10 + line)),
                                                        Not(HasSubstr("exception_type")))));
  }
};

TEST_F(StatementTest, RawRowsTakeThePlaceOfStandIns) {
  const Result result = run_on_raw_rows(
      "SELECT name AS region, count(*) AS n, [min(quantity)] AS l FROM sales, shops s, regions r "
      "WHERE shop_id = s.id AND region_id = r.id GROUP BY 1 ORDER BY 1");
  EXPECT_THAT(lines_of(result), ElementsAre("north|58|[0]", "south|57|[0]"));
  EXPECT_EQ(result.columns[0].name, "region");
  EXPECT_EQ(result.columns[2].type_name, "SMALLINT[]");
  EXPECT_THAT(lines_of(run_on_raw_rows("SELECT count(*) FROM sales, shops")), ElementsAre("1000"));
  EXPECT_THAT(lines_of(run_on_raw_rows("SELECT (SELECT count(*) + id FROM sales) FROM regions ORDER BY 1")),
              ElementsAre("200", "201"));
}

TEST_F(StatementTest, WhatStandsAboveAnAnswerGivesTheRowsThatDuckDbGives) {
  const std::string totals =
      "(SELECT channel, dt, sum(amount) AS total, max(quantity) AS most, avg(weight) AS mean FROM sales "
      "GROUP BY ALL)";
  for (const char* pattern : {
           "SELECT channel, channel, dt, 7, NULL FROM {} ORDER BY dt DESC, 1 NULLS FIRST",
           "SELECT total / 2, upper(channel) FROM {} WHERE most > 8 AND channel <> 'web' ORDER BY total DESC "
           "LIMIT 4",
           "SELECT dt FROM {} ORDER BY mean DESC, total LIMIT 3 OFFSET 2",
           "SELECT total FROM {} ORDER BY channel COLLATE nocase, total OFFSET 30",
           "SELECT total FROM {} ORDER BY total LIMIT 0",
           "SELECT total FROM {} ORDER BY total LIMIT 10%",
           "SELECT total FROM {} ORDER BY total LIMIT 2 OFFSET 500",
           "SELECT total FROM (FROM {} ORDER BY total LIMIT 9) WHERE most < 10 ORDER BY -total",
           "SELECT to_days(most) AS span FROM {} ORDER BY span, total",
           "SELECT [most], {{'on': dt}} FROM {} ORDER BY total",
           "WITH t AS {} SELECT channel || '!' FROM t WHERE channel IS NOT NULL ORDER BY total",
           "SELECT total FROM (SELECT total, channel::INTEGER AS never_used FROM {}) ORDER BY total",
       }) {
    const std::string sql = fmt::format(fmt::runtime(pattern), totals);
    Result result;
    {
      Statement statement(database_, {sql});
      ASSERT_EQ(answer_all(statement), 1);
      result = run(statement);
    }
    EXPECT_EQ(lines_of(result), lines_of(run_on_raw_rows(sql))) << sql;
  }
}

TEST_F(StatementTest, AFailingExpressionAboveAnAnswerIsAnError) {
  Statement statement(database_, {"SELECT max(channel)::INTEGER FROM sales"});
  answer_all(statement);
  EXPECT_THAT([&] { run(statement); }, fails_with(ErrorCode::kEvaluation, "Could not convert string 'web'"));
}

TEST_F(StatementTest, AMistakeNamesItsLineAndTheNearestName) {
  expect_refusal("SELECT 1\nFROM salse", "There is no table 'salse'. Did you mean 'sales'?", 1);
  expect_refusal("SELECT 'éééééééé',\n\n  amuont\nFROM sales", "amount", 2);
  expect_refusal("SELECT 'éééééééé'\nFROM FROM\n\n", "syntax error", 1);
  expect_refusal("SELECT 'caf\xE9'", "UTF-8");
  expect_refusal("FROM public.sales", "Write its name alone");
  expect_refusal("SELECT $1", "1 parameter");
  expect_refusal("SELECT max(rowid) FROM sales", "rowid");
}

TEST_F(StatementTest, OnlyASelectOverTheProjectsTablesIsAccepted) {
  for (const char* sql :
       {"DROP TABLE sales", "SET threads = 1", "PRAGMA version", "COPY sales TO 'sales.csv'"}) {
    expect_refusal(sql, "Only SELECT");
  }
  for (const char* sql :
       {"FROM read_text('LICENSE')", "SELECT (SELECT count(*) FROM glob('*'))",
        "DESCRIBE FROM read_csv('LICENSE')", "FROM range(length(current_setting('temp_directory')))",
        "FROM query('SELECT 1')", "FROM pg_settings", "SELECT json_serialize_plan('SELECT 1')",
        "SELECT list_transform([1], x -> current_setting('threads'))",
        "FROM sales LIMIT length(current_setting('temp_directory'))"}) {
    expect_refusal(sql, "not available");
  }
  expect_refusal("FROM 'CMakePresets.json'", "There is no table");
  expect_refusal("SELECT 1; SELECT 2", "one statement");
}

TEST_F(StatementTest, TheProjectCanBeExplored) {
  EXPECT_THAT(lines_of(run_on_raw_rows("SHOW TABLES")), ElementsAre("days", "regions", "sales", "shops"));
  EXPECT_THAT(lines_of(run_on_raw_rows("DESCRIBE regions")),
              ElementsAre(StartsWith("id|INTEGER"), StartsWith("name|")));
  EXPECT_EQ(run_on_raw_rows("FROM information_schema.columns WHERE table_name = 'sales'").row_count(), 6);
  EXPECT_THAT(lines_of(run_on_raw_rows("SELECT max, count FROM (SUMMARIZE regions)")),
              ElementsAre("1|2", "south|2"));
}

TEST_F(StatementTest, RowsStreamToASinkThatMayStopThem) {
  struct Impatient final : ResultSink {
    void begin(std::span<const ResultColumn> /*columns*/) override {}
    void add(std::vector<Column> /*rows*/) override { throw std::domain_error("enough"); }
  } sink;
  Statement endless(database_, {"FROM range(1000000000000)"});
  EXPECT_THROW(endless.run(raw_rows, sink, control_), std::domain_error);
}

TEST_F(StatementTest, CancellingStopsAStatementAndSparesTheNext) {
  Control control;
  {
    Statement endless(database_, {"SELECT sum(i % 3) FROM range(1000000000000) t(i)"});
    const std::jthread canceller([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      control.cancel();
    });
    Result result;
    EXPECT_THAT([&] { endless.run(raw_rows, result, control); }, fails_with(ErrorCode::kCancelled));
  }
  EXPECT_EQ(run_on_raw_rows("FROM sales").row_count(), 200);
}

TEST_F(StatementTest, AnInternalErrorOfDuckDbFailsOnlyItsOwnStatement) {
  Statement waiting(database_, {"SELECT count(*) FROM shops"});
  // The width of a bin underflows to zero, which DuckDB takes for impossible.
  EXPECT_THAT(
      [&] { run_on_raw_rows("SELECT equi_width_bins(0, 1e-320 * (id + 1), 1000000, false) FROM shops"); },
      fails_with(ErrorCode::kEvaluation, "The SQL engine failed"));
  EXPECT_THAT(lines_of(run(waiting)), ElementsAre("5"));
  EXPECT_EQ(run_on_raw_rows("FROM sales").row_count(), 200);
}

TEST_F(StatementTest, AStatementKeepsTheTablesThatItWasBoundAgainst) {
  Statement statement(database_, {"SELECT max(name) FROM regions"});
  database_.define_view("regions", "SELECT 1");
  EXPECT_THAT(lines_of(run(statement)), ElementsAre("south"));
}

}  // namespace
}  // namespace cubit::sql
