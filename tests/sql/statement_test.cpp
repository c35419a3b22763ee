#include <thread>

#include "sql/shop.hpp"

namespace cubit::sql {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class StatementTest : public ShopTest {
 protected:
  std::string refusal_of(const std::string& sql) {
    const UserError error = error_of([&] { const Statement statement(database_, {sql, "report.sql", 10}); });
    EXPECT_EQ(error.code(), ErrorCode::kInvalidSql) << sql;
    EXPECT_THAT(error.what(), Not(HasSubstr("exception_type")));
    return error.what();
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
  const UserError error = error_of([&] { run(statement); });
  EXPECT_EQ(error.code(), ErrorCode::kEvaluation);
  EXPECT_THAT(error.what(), StartsWith("Could not convert string 'web'"));
}

TEST_F(StatementTest, AMistakeNamesItsLineAndTheNearestName) {
  EXPECT_EQ(refusal_of("SELECT 1\nFROM salse"),
            "report.sql:11: There is no table 'salse'. Did you mean 'sales'?");
  EXPECT_THAT(refusal_of("SELECT dt,\n\n  amuont FROM sales"),
              AllOf(StartsWith("report.sql:12: "), HasSubstr("amount")));
  EXPECT_THAT(refusal_of("SELECT 'éééééééé'\nFROM FROM\n\n"), StartsWith("report.sql:11: syntax error"));
  EXPECT_THAT(refusal_of("SELECT 'caf\xE9'"), HasSubstr("UTF-8"));
  EXPECT_THAT(refusal_of("SELECT $1"), HasSubstr("parameters"));
  EXPECT_THAT(refusal_of("SELECT max(rowid) FROM sales"), HasSubstr("rowid"));
}

TEST_F(StatementTest, OnlyASelectOverTheProjectsTablesIsAccepted) {
  for (const char* sql :
       {"DROP TABLE sales", "SET threads = 1", "PRAGMA version", "COPY sales TO 'sales.csv'"}) {
    EXPECT_THAT(refusal_of(sql), HasSubstr("Only SELECT"));
  }
  for (const char* sql :
       {"FROM read_text('LICENSE')", "SELECT (SELECT count(*) FROM glob('*'))",
        "DESCRIBE FROM read_csv('LICENSE')", "FROM range(length(current_setting('temp_directory')))",
        "FROM query('SELECT 1')", "FROM pg_settings", "SELECT json_serialize_plan('SELECT 1')",
        "SELECT list_transform([1], x -> current_setting('threads'))",
        "FROM sales LIMIT length(current_setting('temp_directory'))"}) {
    EXPECT_THAT(refusal_of(sql), HasSubstr("not available"));
  }
  EXPECT_THAT(refusal_of("FROM 'CMakePresets.json'"), HasSubstr("There is no table"));
  EXPECT_THAT(refusal_of("SELECT 1; SELECT 2"), HasSubstr("one statement"));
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
    EXPECT_EQ(error_of([&] { endless.run(raw_rows, result, control); }).code(), ErrorCode::kCancelled);
  }
  EXPECT_EQ(run_on_raw_rows("FROM sales").row_count(), 200);
}

TEST_F(StatementTest, AStatementKeepsTheTablesThatItWasBoundAgainst) {
  Statement statement(database_, {"SELECT max(name) FROM regions"});
  database_.define_view("regions", "SELECT 1");
  EXPECT_THAT(lines_of(run(statement)), ElementsAre("south"));
}

TEST(ScriptTest, SemicolonsInStringsAndCommentsEndNothing) {
  const std::vector<Text> statements = split_statements(
      "\xEF\xBB\xBF-- one; two\nSELECT ';', \"a;\"\"\";;\n/* ; /* ; */ ; */\nSELECT $x$;$$;$x$,\n e'\\';' ; "
      "SELECT 'open;",
      "script.sql");
  const auto is = [](const char* text, int line) { return testing::FieldsAre(text, "script.sql", line); };
  EXPECT_THAT(statements, ElementsAre(is("SELECT ';', \"a;\"\"\"", 2), is("SELECT $x$;$$;$x$,\n e'\\';'", 4),
                                      is("SELECT 'open;", 5)));
  EXPECT_TRUE(ends_statement("SELECT 1; -- done\n"));
  EXPECT_FALSE(ends_statement("SELECT 1 -- not yet;"));
  EXPECT_FALSE(ends_statement("SELECT 1; /* ;"));
}

}  // namespace
}  // namespace cubit::sql
