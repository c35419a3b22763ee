#include <gmock/gmock.h>

#include <filesystem>

#include "base/text.hpp"
#include "engine/access/accounts.hpp"
#include "engine/access/restricted.hpp"
#include "engine/core.hpp"
#include "engine/jobs/job_queue.hpp"
#include "sql/description.hpp"
#include "support/errors.hpp"
#include "support/random.hpp"
#include "support/test_home.hpp"

namespace cubit::test {
namespace {

using engine::TableRules;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kProject = R"yaml(
project: shop
tables:
  sales: {path: sales/}
  shops: {path: shops.csv}
models:
  star: {fact: sales, joins: [{table: shops, type: left, condition: sales.shop = shops.id}]}
cubes:
  c:
    model: star
    dimensions: [region, code, shop, city]
    derived: [manager]
    measures: ["SUM(amount)", "COUNT(DISTINCT buyer)", "TOP_N(amount, buyer, 100)"]
views:
  everything: SELECT * FROM sales
  totals: SELECT city, sum(amount) AS total FROM star GROUP BY city
  margins: SELECT amount - cost AS margin FROM sales
  kinds: SELECT count(*) AS kinds FROM (SELECT DISTINCT * FROM sales)
)yaml";

/// In the east every code is a number; elsewhere it is the word Classified.
std::string sales_of(Random& random, int rows) {
  std::string text = "region,code,shop,buyer,amount,cost\n";
  for (int row = 0; row < rows; ++row) {
    const std::string region = random.pick({"east", "west", "north", ""});
    text += fmt::format("{},{},{},{},{},{}\n", region,
                        region == "east" ? std::to_string(random.below(3)) : "Classified",
                        random.between(1, 5), random.below(20), random.between(1, 999), random.below(50));
  }
  return text;
}

class RulesTest : public testing::Test {
 protected:
  RulesTest() {
    home_.folder().write("sales/a.csv", sales_of(random_, 200));
    home_.folder().write("shops.csv", "id,city,manager\n1,Oslo,ann\n2,Rome,bo\n3,Bern,cy\n4,Oslo,di\n");
    home_.apply(kProject);
    home_.build({.cube = "c"});
    accounts_.add_user("ana", {}, /*ldap=*/true);
    accounts_.grant("shop", {"ana"}, engine::Role::kQuery);
  }

  void set(const TableRules& wanted, const engine::Subject& subject = {"ana"}) {
    accounts_.change_rules("shop", subject, wanted.table, [&](TableRules& rules) { rules = wanted; });
    ana_ = accounts_.caller_for("ana");
  }

  RoutedAnswer ask(const std::string& sql, bool use_cubes = true) {
    return home_.query(sql, {.use_cubes = use_cubes, .caller = ana_ ? ana_ : accounts_.caller_for("ana")});
  }
  std::string text(const std::string& sql) { return join(ask(sql).answer.lines(), "\n"); }
  std::string owners(const std::string& sql) { return join(home_.query(sql).answer.lines(), "\n"); }

  std::string error_of(const std::string& sql, bool use_cubes = true) {
    try {
      ask(sql, use_cubes);
      return {};
    } catch (const UserError& error) {
      return error.what();
    }
  }

  Random random_{7};
  TestHome home_;
  engine::Accounts accounts_{home_.engine().core()};
  engine::CallerPtr ana_;
};

TEST_F(RulesTest, QueryingNeedsTheRole) {
  accounts_.grant("shop", {"ana"}, engine::Role::kNone);
  EXPECT_THAT([&] { ask("SELECT 1"); }, fails_with(ErrorCode::kForbidden));
  EXPECT_THAT([&] { home_.engine().describe({"FROM sales"}, {.caller = accounts_.caller_for("ana")}); },
              fails_with(ErrorCode::kForbidden));
}

TEST_F(RulesTest, AHiddenTableIsNeitherReadNorListedNorSuggested) {
  set({.table = "SHOPS", .hidden = true});
  for (const char* sql :
       {"FROM shops", "FROM memory.main.shops", "DESCRIBE shops", "FROM star", "FROM totals", "FROM shopz",
        "FROM pragma_table_info('shops')", "SELECT (SELECT count(*) FROM shops)"}) {
    EXPECT_THAT(error_of(sql), AllOf(Not(IsEmpty()), Not(HasSubstr("mean 'shops")))) << sql;
  }
  EXPECT_THAT(ask("SHOW TABLES").answer.lines(), ElementsAre("everything", "kinds", "margins", "sales"));
  EXPECT_THAT(text("FROM information_schema.columns"), Not(HasSubstr("manager")));
  EXPECT_EQ(ask("SELECT sum(amount) FROM sales").route, "cube");
}

TEST_F(RulesTest, AHiddenColumnDoesNotExist) {
  set({.table = "sales", .hidden_columns = {"COST"}});
  for (const char* sql :
       {"DESCRIBE sales", "DESCRIBE star", "DESCRIBE everything", "SELECT column_name FROM (SUMMARIZE sales)",
        "SELECT s FROM sales s", "FROM duckdb_columns() WHERE NOT internal"}) {
    EXPECT_THAT(text(sql), AllOf(HasSubstr("amount"), Not(HasSubstr("cost")))) << sql;
  }
  EXPECT_THAT(error_of("SELECT cots FROM sales"), Not(HasSubstr("cost")));
  EXPECT_THAT([&] { ask("SELECT 1 FROM star WHERE cost > 0"); }, fails_with(ErrorCode::kInvalidSql));
  EXPECT_EQ(home_.engine().describe({"FROM sales"}, {.caller = ana_}).columns.size(), 5);
}

TEST_F(RulesTest, AViewIsHiddenOnlyIfItsRowsDependOnWhatIsHidden) {
  set({.table = "sales", .hidden_columns = {"cost"}});
  EXPECT_THAT(ask("SHOW TABLES").answer.lines(),
              ElementsAre("everything", "sales", "shops", "star", "totals"));
  EXPECT_EQ(text("FROM totals ORDER BY ALL"), owners("FROM totals ORDER BY ALL"));
  EXPECT_EQ(ask("FROM totals").route, "cube");
}

TEST_F(RulesTest, ACubeAnswersUnderARuleOnAHiddenDimension) {
  set({.table = "sales", .hidden_columns = {"region"}, .row_conditions = {"region = 'east' -- only"}});
  const RoutedAnswer seen = ask("SELECT count(*), sum(amount) FROM sales");
  EXPECT_EQ(seen.route, "cube");
  EXPECT_EQ(difference(seen.answer,
                       home_.query("SELECT count(*), sum(amount) FROM sales WHERE region = 'east'").answer),
            "");
  EXPECT_EQ(text("SELECT count(*) FROM (FROM sales LIMIT 999)"),
            owners("SELECT count(*) FROM sales WHERE region = 'east'"));
}

TEST_F(RulesTest, ACubeAnswersUnderARuleOnALookup) {
  set({.table = "shops", .row_conditions = {"city = 'Oslo'"}});
  for (const char* from : {"star", "sales JOIN shops ON shop = id"}) {
    const RoutedAnswer seen = ask(fmt::format("SELECT city, sum(amount) FROM {} GROUP BY city", from));
    EXPECT_EQ(seen.route, "cube");
    EXPECT_THAT(join(seen.answer.lines(), "\n"), AllOf(HasSubstr("Oslo"), Not(HasSubstr("Rome"))));
  }
}

TEST_F(RulesTest, RowRulesOfSeveralGroupsAddUpAndAdminsHaveNone) {
  for (const std::string region : {"east", "west"}) {
    accounts_.add_group(region);
    accounts_.set_members(region, std::vector<std::string>{"ana"});
    set({.table = "sales", .row_conditions = {"region = " + quote_text(region)}}, {region, true});
  }
  EXPECT_EQ(text("SELECT DISTINCT region FROM everything ORDER BY 1"), "east\nwest");
  accounts_.grant("shop", {"west", true}, engine::Role::kProjectAdmin);
  EXPECT_FALSE(accounts_.caller_for("ana")->has_rules("shop"));
}

TEST_F(RulesTest, NoExpressionFailsOnAHiddenRow) {
  for (const char* rule :
       {"region = 'east'", "upper(region) || '' LIKE '%AST' OR cost < 0", "code::INT >= 0"}) {
    set({.table = "sales", .row_conditions = {rule}});
    for (const char* sql :
         {"SELECT count(*) FROM sales WHERE code::INT = 1", "FROM sales WHERE code::INT = 1",
          "FROM sales WHERE ('file ''' || code)[7:]::INT = 1 AND region <> ''",
          "FROM sales WHERE CASE WHEN code = 'Classified' THEN 'x'::INT ELSE 1 END = 1",
          "FROM sales WHERE CASE WHEN code = 'Classified' THEN error(code) ELSE true END",
          "FROM sales WHERE (length(code) * 10)::DECIMAL(9, 0)::DECIMAL(2, 0) > 0",
          "FROM sales JOIN shops ON code::INT = id", "FROM sales, shops WHERE shop = id AND code::INT = 1",
          "FROM shops LEFT JOIN sales ON shop = id AND code::INT = 1",
          "FROM (SELECT code::INT AS number FROM star) WHERE number = 1",
          "FROM (SELECT code::INT AS number, median(cost) FROM sales GROUP BY 1) WHERE number = 1",
          "FROM shops WHERE EXISTS (FROM sales WHERE code::INT = id)",
          "WITH s AS NOT MATERIALIZED (FROM sales WHERE (length(code) * 10)::DECIMAL(9, 0)::DECIMAL(2, 0) > "
          "0) FROM s UNION ALL FROM s",
          "FROM sales INTERSECT FROM sales WHERE code::INT = 1"}) {
      EXPECT_EQ(error_of(sql), "") << rule << ": " << sql;
      EXPECT_EQ(error_of(sql, /*use_cubes=*/false), "") << rule << ": " << sql;
    }
  }
  EXPECT_THAT([&] { ask("SELECT stats(amount) FROM sales"); },
              fails_with(ErrorCode::kInvalidSql, "not available"));
}

TEST_F(RulesTest, ARuleMustBeAConditionOnOneRow) {
  for (const char* condition :
       {"regoin = 'east'", "amount", "sum(amount) > 0", "shop IN (SELECT id FROM shops)", "random() < 0.5",
        "true) FROM shops UNION SELECT (true", "row_number() OVER () = 1", "", "region = $1"}) {
    EXPECT_THAT([&] { set({.table = "sales", .row_conditions = {condition}}); },
                fails_with(ErrorCode::kInvalidSql))
        << condition;
  }
  EXPECT_THAT([&] { set({.table = "star", .hidden = true}); }, fails_with(ErrorCode::kNotFound));
  EXPECT_THAT([&] { set({.table = "sales", .hidden_columns = {"costs"}}); },
              fails_with(ErrorCode::kInvalidArgument, "'cost'"));
}

TEST_F(RulesTest, ARuleThatNoLongerFitsHidesItsTable) {
  home_.folder().write("staff.csv", "name,pay\nann,1\n");
  home_.apply("project: shop\ntables: {staff: {path: staff.csv}}");
  for (const TableRules& rules : {TableRules{.table = "staff", .hidden_columns = {"pay"}},
                                  TableRules{.table = "staff", .row_conditions = {"pay < 1"}}}) {
    set(rules);
    EXPECT_EQ(error_of("FROM staff"), "");
    home_.folder().write("staff.csv", "name,salary\nann,1\n");
    home_.apply("project: shop\ntables: {staff: {path: staff.csv}}");
    EXPECT_THAT(error_of("FROM staff"), HasSubstr("no table"));
    EXPECT_THAT(engine::fault_of(*home_.engine().core().project("shop"), rules), HasSubstr("pay"));
    home_.folder().write("staff.csv", "name,pay\nann,1\n");
    home_.apply("project: shop\ntables: {staff: {path: staff.csv}}");
  }
}

TEST_F(RulesTest, ExplainNamesNoHiddenDimensionAndCountsNoHiddenCell) {
  set({.table = "sales", .hidden_columns = {"code"}, .row_conditions = {"cost > 3"}});
  Control control;
  const auto plan = [&] {
    return home_.engine()
        .explain({"SELECT sum(amount) FROM sales"}, {.caller = ana_}, control)
        .report.aggregations.at(0);
  };
  EXPECT_THAT(describe(plan().obstacles.at(0)), Not(HasSubstr("cost")));
  set({.table = "sales", .hidden_columns = {"code"}});
  EXPECT_EQ(plan().cube, "(hidden)");
  EXPECT_THAT(plan().cuboids, IsEmpty());
  set({.table = "sales", .hidden_columns = {"cost"}});
  EXPECT_EQ(plan().cube, "c");
}

TEST_F(RulesTest, AJobCountsNoHiddenRow) {
  engine::JobQueue jobs(home_.engine().core());
  const auto most_done = [&](const engine::Caller* caller) {
    return std::ranges::max(jobs.find(1, caller).steps, {}, &catalog::JobStep::done).done;
  };
  set({.table = "sales", .row_conditions = {"region = 'east'"}});
  EXPECT_EQ(most_done(nullptr), 200);
  EXPECT_EQ(most_done(ana_.get()), 0);
}

TEST_F(RulesTest, ThoseWhoOnlyQueryAreToldNoPathAndNoRawLine) {
  Control control;
  const auto said = [&](const engine::CallerPtr& caller) {
    home_.engine().poll();
    const engine::QueryReport report =
        home_.engine().explain({"SELECT sum(amount) FROM sales"}, {.caller = caller}, control).report;
    return join(report.warnings, "\n") + describe(report.aggregations.at(0).obstacles.at(0));
  };
  home_.folder().write("sales/b.csv", "region,code,shop,buyer,amount,cost\neast,1,1,1,Classified,1\n");
  std::filesystem::remove(home_.folder().file("sales/a.csv"));
  EXPECT_THAT(said(nullptr), HasSubstr("a.csv"));
  EXPECT_THAT(said(accounts_.caller_for("ana")), AllOf(HasSubstr("has changed"), Not(HasSubstr(".csv"))));
  EXPECT_THAT([&] { home_.query("FROM sales"); }, fails_with(ErrorCode::kBadSource, "b.csv"));
  EXPECT_THAT(error_of("FROM sales"),
              AllOf(HasSubstr("cannot be read"), Not(HasSubstr(".csv")), Not(HasSubstr("Classified"))));
}

std::string random_query(Random& random) {
  const std::string from =
      random.pick({"star", "sales JOIN shops ON shop = id", "sales LEFT JOIN shops ON shop = id",
                   "shops LEFT JOIN sales ON shop = id", "sales FULL JOIN shops ON shop = id"});
  const std::string where =
      random.pick({"true", "true", "region <> 'west'", "city IS NULL", "length(city) + shop > 5",
                   "shop IN (SELECT id FROM shops)", "amount > 500"});
  const std::string key = random.pick({"region", "city", "manager", "upper(code)", "shop % 2"});
  const std::string call = random.pick({"count(*)", "sum(amount)", "count(DISTINCT buyer)"});
  const std::string grouped =
      fmt::format("SELECT {} AS k, {} AS v FROM {} WHERE {} GROUP BY", key, call, from, where);
  return random.pick<std::string>(
      {grouped + " 1", grouped + " 1", grouped + " ROLLUP (1)",
       fmt::format("SELECT DISTINCT {} FROM {} WHERE {}", key, from, where),
       fmt::format("SELECT buyer, sum(amount) FROM {} WHERE {} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3", from,
                   where),
       fmt::format("SELECT {}, amount FROM {} WHERE {}", key, from, where),
       fmt::format("FROM (WITH g AS ({} 1) SELECT k, v - (SELECT max(v) FROM g) FROM g)", grouped),
       fmt::format("SELECT id, (SELECT {} FROM sales WHERE shop = id) FROM shops", call),
       fmt::format("SELECT {} FROM (FROM sales UNION ALL FROM everything)", call),
       "SELECT (SELECT count(*) FROM shops), EXISTS (FROM sales), count(*) FROM sales", "FROM shops",
       "FROM totals"});
}

TEST_F(RulesTest, EveryAnswerEqualsThatOfTheFilteredRawRows) {
  constexpr int kRounds = 12;
  constexpr int kQueriesPerRound = 25;
  int from_cubes = 0;
  for (int round = 0; round < kRounds; ++round) {
    if (round == kRounds - 3) {
      home_.folder().write("sales/unbuilt.csv", sales_of(random_, 30));
      home_.engine().poll();
    }
    const std::string sales =
        random_.pick({"true", "region = 'east'", "region IN ('east', 'west') AND shop < 4", "false",
                      "region IS NULL OR code = '1'", "upper(region) <> 'NORTH'", "buyer < 10"});
    const std::string shops =
        random_.pick({"true", "city = 'Oslo'", "manager <> 'bo'", "id BETWEEN 2 AND 3"});
    set({.table = "sales", .row_conditions = {sales}});
    set({.table = "shops", .row_conditions = {shops}});
    const std::string filtered = fmt::format(
        "WITH sales AS (FROM main.sales WHERE {}), shops AS (FROM main.shops WHERE {}), everything AS (FROM "
        "sales), "
        "star AS (FROM sales LEFT JOIN shops ON shop = id), "
        "totals AS (SELECT city, sum(amount) AS total FROM star GROUP BY city) ",
        sales, shops);
    for (int count = 0; count < kQueriesPerRound; ++count) {
      const std::string sql = random_query(random_);
      const RoutedAnswer seen = ask(sql);
      ASSERT_EQ(difference(seen.answer, home_.query(filtered + sql, {.use_cubes = false}).answer), "")
          << filtered << sql;
      from_cubes += seen.route == "cube" || seen.route == "mixed" ? 1 : 0;
    }
  }
  EXPECT_GT(from_cubes, kRounds * kQueriesPerRound / 4);
}

}  // namespace
}  // namespace cubit::test
