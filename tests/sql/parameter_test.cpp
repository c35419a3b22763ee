#include "sql/shop.hpp"

namespace cubit::sql {
namespace {

using testing::ElementsAre;

class ParameterTest : public ShopTest {
 protected:
  std::vector<std::string> rows_of(const std::string& sql, const std::vector<Parameter>& parameters) {
    Statement statement(database_, {sql}, parameters);
    answer_all(statement);
    return lines_of(run(statement));
  }

  std::vector<std::string> count_where(const std::string& condition,
                                       const std::vector<Parameter>& parameters = {}) {
    return rows_of("SELECT count(*) FROM sales WHERE " + condition, parameters);
  }
};

TEST_F(ParameterTest, ValuesBecomeConstants) {
  const std::vector<Parameter> day = {{"2024-01-02"}};
  const Statement statement(database_, {"SELECT count(*) FROM sales WHERE dt = ?"}, day);
  EXPECT_EQ(describe(*statement.aggregations().front().filters.at(0), std::vector<std::string>(1)),
            "dt = DATE '2024-01-02'");
  EXPECT_THAT(rows_of("SELECT $2, $1 + 1, $3, $2 LIMIT $1",
                      {{std::int64_t{4}, {TypeId::kInteger}}, {std::int64_t{1}, {TypeId::kDate}}, {}}),
              ElementsAre("1970-01-02|5|NULL|1970-01-02"));
}

TEST_F(ParameterTest, TextIsReadAsItsPlaceNeedsAndStaysAValue) {
  EXPECT_EQ(count_where("quantity > ? AND channel = ?", {{"4"}, {"web"}}),
            count_where("quantity > 4 AND channel = 'web'"));
  EXPECT_EQ(count_where("shop_id IN (SELECT id FROM shops WHERE city = $1)", {{"city 1"}}),
            count_where("shop_id IN (1, 4)"));
  EXPECT_THAT(count_where("channel = ?", {{"' OR '' = '"}}), ElementsAre("0"));
}

TEST_F(ParameterTest, TextWithAFractionIsNotRoundedToFitAColumn) {
  EXPECT_EQ(count_where("quantity > ?", {{"4.5"}}), count_where("quantity > 4"));
  EXPECT_EQ(count_where("amount < ?", {{"1.251"}}), count_where("amount <= 1.25"));
  EXPECT_THAT(count_where("channel = ?", {{"4.5"}}), ElementsAre("0"));
}

TEST_F(ParameterTest, TextIsANumberOnlyWhereItMustBe) {
  EXPECT_THAT(rows_of("SELECT ?, 1 + ?, ? || 'x', ? * ?", {{"007"}, {"-2"}, {"08"}, {"1.5"}, {"3"}}),
              ElementsAre("007|-1|08x|4.5"));
  EXPECT_EQ(count_where("quantity + ? > 5 AND channel <> ?", {{"1"}, {"5"}}),
            count_where("quantity > 4 AND channel IS NOT NULL"));
  EXPECT_EQ(count_where("quantity > ?", {{"45e-1"}}), count_where("quantity > 4"));
  EXPECT_THAT([&] { count_where("quantity + ? > amont", {{"1"}}); },
              test::fails_with(ErrorCode::kInvalidSql, "amont"));
}

TEST_F(ParameterTest, EachParameterNeedsOneValue) {
  const auto refused = [](const char* cause) { return test::fails_with(ErrorCode::kInvalidSql, cause); };
  EXPECT_THAT([&] { rows_of("SELECT ?, ?", {{"a"}}); }, refused("2 parameters"));
  EXPECT_THAT([&] { rows_of("SELECT $1", {}); }, refused("0 values"));
  EXPECT_THAT([&] { rows_of("SELECT 1", {{"a"}}); }, refused("1 value"));
  EXPECT_THAT([&] { rows_of("SELECT $city", {{"a"}}); }, refused("$city"));
}

TEST_F(ParameterTest, TextIsOrderedAgainstADateAsItIsEqualToOne) {
  for (const std::string condition : {"{} >= DATE '2024-01-02'", "TIMESTAMP '2024-01-02 10:00' > {}",
                                      "{} BETWEEN DATE '2023-12-30' AND DATE '2024-01-02'"}) {
    EXPECT_EQ(count_where(fmt::format(fmt::runtime(condition), "strftime(dt, '%Y-%-m-%-d')")),
              count_where(fmt::format(fmt::runtime(condition), "dt")));
  }
  EXPECT_THAT([&] { count_where("channel > 3"); }, test::fails_with(ErrorCode::kInvalidSql, "explicit cast"));
}

}  // namespace
}  // namespace cubit::sql
