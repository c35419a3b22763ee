#include "server/pg/language/translation.hpp"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "server/pg/language/command.hpp"
#include "server/pg/wire/error.hpp"
#include "sql/script.hpp"
#include "support/random.hpp"

namespace cubit::pg {
namespace {

Translation translated(const std::string& sql) {
  return translate(sql::tokens_of(sql), {}, Settings("ann", "shop", 7));
}

TEST(PostgresqlTranslationTest, WhatNeedsNoRespellingIsLeftAsItIs) {
  for (const std::string sql : {
           "SELECT a, /* public.x */ sum(b)::DOUBLE -- to_char(\n FROM t WHERE c LIKE 'a%' AND d IN "
           "('pg_class', $$ ~ $$)",
           "SELECT ~a, l[1:2], {'k': 1}, CAST(a AS DECIMAL(9, 2)), t.version, 1 AS current_user, "
           "pg_views_count FROM t",
           "SELECT to_timestamp(1.5), extract(epoch FROM dt), name, a LIKE b ESCAPE '/' FROM "
           "generate_series(1, 2) t(i)",
       }) {
    const Translation translation = translated(sql);
    EXPECT_EQ(translation.sql.text, sql);
    EXPECT_FALSE(translation.reads_catalog) << sql;
  }
}

TEST(PostgresqlTranslationTest, OnlyTheCatalogsOwnNamesLeadToIt) {
  for (const char* sql : {"SELECT * FROM pg_class", "SELECT * FROM \"information_schema\".tables",
                          "SELECT format_type(23, NULL)", "SELECT * FROM shop.pg_catalog.pg_type"}) {
    EXPECT_TRUE(translated(sql).reads_catalog) << sql;
  }
  for (const char* sql :
       {"SELECT * FROM public.pg_class", "SELECT pg_catalog.version()", "SELECT pg_catalog.sum(a) FROM t"}) {
    EXPECT_FALSE(translated(sql).reads_catalog) << sql;
  }
}

TEST(PostgresqlTranslationTest, NestingAndGrowthAreBounded) {
  std::string casts = "SELECT 1";
  std::string calls = "dt";
  for (int level = 0; level < 1000; ++level) {
    casts += "::regclass";
    calls = level < 40 ? fmt::format("to_char({}, 'Q Q Q Q')", calls) : calls;
  }
  for (const std::string& sql : {std::string(100'000, '('), casts, calls}) {
    EXPECT_THROW(translated(sql), Error);
  }
}

TEST(PostgresqlTranslationTest, AnyTokensAreTranslatedOrRefused) {
  const std::string words =
      "SELECT FROM CAST AS ( ( ) ) [ ] :: . , ~ ! * || $1 $ LIKE OPERATOR COLLATE pg_catalog public "
      "information_schema "
      "regclass numeric to_char to_date ANY current_setting set_config version generate_series x 'YYYY' "
      "'{1}' ' \" "
      "SET SHOW DECLARE CURSOR FETCH BEGIN ISOLATION LEVEL ROLLBACK TO 99999999999999999999 ";
  std::vector<std::string> vocabulary;
  for (std::size_t start = 0; start < words.size(); start = words.find(' ', start) + 1) {
    vocabulary.push_back(words.substr(start, words.find(' ', start) - start));
  }
  test::Random random(4);
  int refused = 0;
  constexpr int kTrials = 20'000;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::string sql;
    for (int left = random.between(1, 10); left > 0; --left) {
      sql += random.pick(vocabulary) + (random.percent(70) ? " " : "");
    }
    try {
      const std::vector<std::string_view> all = sql::tokens_of(sql);
      TokenCursor tokens(all);
      parse_command(tokens);
      translate(tokens.rest(), {}, Settings("ann", "shop", 7));
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, kTrials);
}

}  // namespace
}  // namespace cubit::pg
