#include "sql/transform.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/errors.hpp"

namespace cubit::sql {
namespace {

Transform transform_over_rules(const std::string& sql) {
  return bind_transform({sql}, {{"messages", {{"amount", "INTEGER"}, {"tags", "VARCHAR[]"}}},
                                {"rules", {{"rule", "VARCHAR"}, {"threshold", "INTEGER"}}},
                                {"unused", {{"id", "INTEGER"}}}});
}

TEST(TransformTest, ItHasItsColumnsAndTables) {
  const Transform transform =
      transform_over_rules("SELECT rule, amount > threshold AS hit FROM messages, Rules; -- done");
  EXPECT_EQ(transform.columns, (std::vector<ColumnDefinition>{{"rule", "VARCHAR"}, {"hit", "BOOLEAN"}}));
  EXPECT_THAT(transform.tables, testing::ElementsAre("rules"));
}

TEST(TransformTest, ItIsRepeatableIfEachMessageDecidesItsOwnRows) {
  for (const char* sql :
       {"SELECT unnest(tags) FROM messages", "SELECT tag FROM messages, unnest(tags) AS each(tag)",
        "SELECT * FROM messages LEFT JOIN rules ON amount > threshold",
        "SELECT amount FROM messages WHERE amount > (SELECT max(threshold) FROM rules)",
        "SELECT amount FROM messages UNION ALL SELECT -amount FROM messages"}) {
    EXPECT_TRUE(transform_over_rules(sql).repeatable) << sql;
  }
  for (const char* sql : {"SELECT now(), amount FROM messages", "SELECT random() FROM messages",
                          "SELECT current_date FROM messages", "SELECT DISTINCT amount FROM messages",
                          "SELECT row_number() OVER () FROM messages", "SELECT * FROM messages LIMIT 5",
                          "SELECT * FROM rules LEFT JOIN messages ON amount > threshold",
                          "WITH m AS (FROM messages) SELECT a.amount FROM m AS a, m AS b"}) {
    EXPECT_FALSE(transform_over_rules(sql).repeatable) << sql;
  }
}

TEST(TransformTest, ItReadsTheMessagesAndTheProjectsTablesAlone) {
  for (const char* sql :
       {"SELECT * FROM rules", "SELECT * FROM messages, main.rules", "FROM messages; FROM messages",
        "SELECT * FROM messages, read_csv('rules.csv')", "FROM messages) UNION (FROM messages"}) {
    EXPECT_THAT([&] { transform_over_rules(sql); }, test::fails_with(ErrorCode::kInvalidSql)) << sql;
  }
}

}  // namespace
}  // namespace cubit::sql
