#include "advisor/logs/query_log.hpp"

#include <gmock/gmock.h>

#include "advisor/logs/foreign_sql.hpp"
#include "support/errors.hpp"

namespace cubit::advisor {
namespace {

std::vector<std::string> runs_and_texts(std::string_view log) {
  std::vector<std::string> found;
  for (LoggedQuery& query : distinct_queries(read_query_log(log, "log"))) {
    std::erase_if(query.sql, [](char letter) { return letter == '\t' || letter == '\r'; });
    found.push_back(fmt::format("{} {}", query.runs, query.sql));
  }
  return found;
}

TEST(QueryLogTest, EveryFormGivesTheSameQueries) {
  for (const char* log : {
           "\xEF\xBB\xBF-- query\nSELECT 1; SET a = 1; SELECT \"a\",\nb;\nSELECT \"a\",\nb;",
           "query_id,Query,calls\r\n7,SELECT 1,1\r\n8,\"SELECT \"\"a\"\",\nb\",2\r\n9,COMMIT,5\r\n",
           "calls\tsql_text\n1\tSELECT 1\n2\t\"SELECT \"\"a\"\",\nb\"\n",
           R"([{"queryId": "q", "query": "SELECT 1"}, {"query": "SELECT \"a\",\nb;", "count": 2}])",
           R"({"metadata": {"query": "SELECT \"a\",\nb"}}
              {"message": "statement: SELECT \"a\",\nb"}
              {"description": "SELECT 1"})",
           "2024-01-01 08:00:00 UTC [7] LOG:  statement: SELECT \"a\",\n\tb\n"
           "2024-01-01 08:00:01 UTC [7] LOG:  duration: 1.5 ms  parse S_1: SELECT 1\n"
           "2024-01-01 08:00:01 UTC [7] LOG:  duration: 2.5 ms  execute S_1: SELECT 1\n"
           "2024-01-01 08:00:01 UTC [7] DETAIL:  parameters: $1 = 'x'\n"
           "2024-01-01 08:00:02 UTC [7] LOG:  statement: BEGIN; SELECT \"a\",\n\tb;\n",
           "2024-01-01 08:00:00 UTC,\"ann\",LOG,00000,\"statement: SELECT 1\",,\n"
           "2024-01-01 08:00:00 UTC,\"ann\",LOG,00000,\"statement: SELECT \"\"a\"\",\nb\",,\n"
           "2024-01-01 08:00:00 UTC,\"ann\",LOG,00000,\"execute <unnamed>: SELECT \"\"a\"\",\nb\",,\n",
           "2024-01-01T08:00:00,1 INFO ql.Driver: Executing command(queryId=h_1): SELECT \"a\",\nb\n"
           "2024-01-01T08:00:00,2 INFO ql.Driver: Completed executing command(queryId=h_1); Time taken: 1\n"
           "2024-01-01T08:00:00,3 INFO ql.Driver: Executing command(queryId=h_2): SELECT \"a\",\nb\n"
           "2024-01-01T08:00:00,4 INFO ql.Driver: Executing command(queryId=h_3): SELECT 1",
       }) {
    EXPECT_THAT(runs_and_texts(log), testing::ElementsAre("2 SELECT \"a\",\nb", "1 SELECT 1")) << log;
  }
}

TEST(QueryLogTest, ABrokenExportIsRefused) {
  EXPECT_THAT([&] { read_query_log("[{\"query\": ", "log"); }, test::fails_with(ErrorCode::kInvalidArgument));
  EXPECT_THAT([&] { read_query_log("query\n\"SELECT 1", "log"); },
              test::fails_with(ErrorCode::kInvalidArgument));
  EXPECT_THAT([&] { read_query_log({"\x1f\x8b\0\0", 4}, "log"); },
              test::fails_with(ErrorCode::kInvalidArgument));
}

TEST(ForeignSqlTest, QuotesSchemasAndDatePatternsAreRespelled) {
  const std::vector<std::string> tables = {"sales"};
  EXPECT_EQ(from_foreign_sql(R"(SELECT s.sales, "a\"'" FROM `db`.sales s)", Quoting::kHive, tables),
            R"(SELECT s.sales, 'a"''' FROM sales s)");
  for (const char* call :
       {"date_format(t, '%Y-%m %i')", "date_format(t, 'yyyy-MM mm')", "to_char(t, 'YYYY-MM MI')"}) {
    EXPECT_EQ(from_foreign_sql(call, Quoting::kStandard, tables),
              "strftime(CAST(t AS TIMESTAMP), '%Y-%m %M')");
  }
  for (const std::string& unpaired : {std::string(100'000, '('), std::string("a)) `b"), std::string("f(")}) {
    EXPECT_FALSE(from_foreign_sql(unpaired, Quoting::kHive, tables).empty());
  }
}

}  // namespace
}  // namespace cubit::advisor
