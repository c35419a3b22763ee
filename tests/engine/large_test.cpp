// Sizes at which scans, searches and expressions are cut up for threads.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "support/random.hpp"
#include "support/test_home.hpp"

namespace cubit::test {
namespace {

class LargeTest : public testing::Test {
 protected:
  /// Three segments, whose words overlap in part. Few letters make pieces run from one word into the next.
  LargeTest() {
    std::string rows = "dt,word,shop,till,n\n";
    for (int row = 0; row < 120'000; ++row) {
      rows += fmt::format("2024-0{}-01,{},{},t{},{}\n", 1 + row % 3, random_.percent(1) ? "" : word(),
                          random_.below(21), random_.below(6), random_.below(1000));
    }
    home_.folder().write("sales.csv", rows);
    std::string tills = "shop,till,floor\n";
    for (int till = 0; till < 100; till += 1 + till % 2) {
      tills += fmt::format("{},t{},{}\n", till / 5, till % 5, till % 7);
    }
    home_.folder().write("tills.csv", tills);
    home_.apply(R"yaml(
project: large
tables: {sales: {path: sales.csv}, tills: {path: tills.csv}}
models:
  star:
    fact: sales
    joins: [{table: tills, type: left, condition: sales.shop = tills.shop AND sales.till = tills.till}]
    partition: {column: dt}
cubes:
  totals: {model: star, dimensions: [word, floor], measures: [SUM(n), MIN(sales.till), "PERCENTILE_APPROX(n, 0.5)"]}
)yaml");
    home_.build({.cube = "totals"});
  }

  std::string word() {
    std::string text;
    for (int letters = random_.between(1, 20); letters > 0; --letters) {
      text += random_.pick({"a", "b", "c", "é"});
    }
    return text;
  }

  void expect_raw_answer(const std::string& sql) {
    const RoutedAnswer routed = home_.query(sql);
    EXPECT_EQ(routed.route, "cube") << sql;
    EXPECT_EQ(difference(routed.answer, home_.query(sql, {.use_cubes = false}).answer), "") << sql;
  }

  Random random_{5};
  TestHome home_;
};

TEST_F(LargeTest, SqlAboveALongAnswerKeepsItsRowsAndReadsAnyOfItsColumns) {
  const std::string words =
      "(SELECT word, floor, sum(n) AS n FROM sales LEFT JOIN tills USING (shop, till) GROUP BY ALL)";
  for (const char* above :
       {"SELECT count(*) FROM {}", "SELECT n % 9, count(*), max(floor) FROM {} GROUP BY ALL",
        "SELECT word, floor, n + m FROM {}, range(2) t(m)",
        "SELECT word, floor, rank() OVER (ORDER BY n) FROM {}"}) {
    expect_raw_answer(fmt::format(fmt::runtime(above), words));
  }
}

TEST_F(LargeTest, FiltersAndGroupsOnManyWordsGiveTheRawRowsAnswer) {
  std::string list = "'', 'zz'";
  for (int item = 0; item < 1500; ++item) {
    list += fmt::format(", '{}'", word());
  }
  for (const std::string& test : std::vector<std::string>{"word LIKE '%abcé%'",
                                                          "word NOT LIKE '%aa%'",
                                                          "word LIKE '%ébc'",
                                                          "NOT word LIKE 'a_b%cc%'",
                                                          "word NOT LIKE 'ab%'",
                                                          "word NOT LIKE '%c_a'",
                                                          "contains(word, 'ccccccc')",
                                                          "contains(word, '')",
                                                          "ends_with(word, 'bb')",
                                                          "word LIKE 'abc'",
                                                          "word LIKE '%'",
                                                          "word < 'a'",
                                                          "word > 'é'",
                                                          "word BETWEEN 'b' AND 'bcé'",
                                                          "word IN ('a', 'éé', 'zz')",
                                                          "word LIKE '%x%'",
                                                          "length(word) % 3 = 1",
                                                          "upper(word) LIKE '%AB%'",
                                                          "word IN (" + list + ")",
                                                          "word NOT IN (" + list + ")"}) {
    expect_raw_answer("SELECT count(*), sum(n) FROM sales WHERE " + test);
  }
  expect_raw_answer("SELECT word, reverse(word), sum(n) FROM sales GROUP BY word");
  for (const char* order : {"2 DESC, 1", "2, 1", "1 DESC NULLS FIRST", "1"}) {
    expect_raw_answer(fmt::format("SELECT word, sum(n) FROM sales GROUP BY word ORDER BY {} LIMIT 7", order));
  }
  expect_raw_answer(
      "SELECT word, floor, min(s.till), count(*) FROM sales s LEFT JOIN tills USING (shop, till) GROUP BY "
      "word, floor");
  expect_raw_answer("SELECT length(word) - 30, sum(n) FROM sales GROUP BY 1");
  expect_raw_answer("SELECT floor, sum(n) FROM star GROUP BY floor");

  const std::string median = "SELECT percentile_approx(n, 0.5) FROM sales WHERE word > 'ab'";
  const std::vector<std::string> first = home_.query(median, {.use_cache = false}).answer.lines();
  for (int run = 0; run < 5; ++run) {
    EXPECT_EQ(home_.query(median, {.use_cache = false}).answer.lines(), first);
  }
}

}  // namespace
}  // namespace cubit::test
