#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "engine/access/caller.hpp"
#include "engine/planning/advising.hpp"
#include "model/yaml.hpp"
#include "support/errors.hpp"
#include "support/test_home.hpp"

namespace cubit::engine {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

auto is_text(const char* text) { return testing::Field(&Text::text, text); }

class AdviseTest : public testing::Test {
 protected:
  /// Sales refer to few shops and to many buyers; a tenth have no buyer. Visits are unrelated.
  void write_shop() {
    std::string sales = "id,sold,shop_id,buyer_id,channel,channel_code,quantity,amount\n";
    for (int row = 0; row < 6000; ++row) {
      sales += fmt::format("{},2024-01-{:02},{},{},c{},{},{},{}.25\n", row, 1 + row % 28, row % 13,
                           row % 10 == 0 ? "" : std::to_string(row * 7 % 1501), row % 3, 10 + row % 3,
                           row % 11, row);
    }
    std::string shops = "id,city\n";
    for (int shop = 0; shop < 13; ++shop) {
      shops += fmt::format("{},city{}\n", shop, shop % 4);
    }
    std::string buyers = "id,name,region,country\n";
    for (int buyer = 0; buyer < 1501; ++buyer) {
      buyers += fmt::format("{0},n{0},r{1},k{2}\n", buyer, buyer % 10, buyer % 5);
    }
    files_ = {
        home_.folder().write("sales.csv", sales), home_.folder().write("shops.csv", shops),
        home_.folder().write("buyers.csv", buyers),
        home_.folder().write("visits.csv", "page,seen\na,2024-01-01 08:00:00\nb,2024-01-02 09:00:00\n")};
  }

  void register_shop() {
    write_shop();
    home_.apply("tables: {sales: {path: sales.csv}, shops: {path: shops.csv}, buyers: {path: buyers.csv}}");
  }

  advisor::Advice ask(const AdviceRequest& request, const Caller* caller = nullptr) {
    return advise(home_.engine().core(), request, caller, control_);
  }

  void build(const advisor::Advice& advice) {
    home_.apply(advice.yaml);
    for (const std::string& cube : advice.cubes) {
      home_.build({.cube = cube});
    }
  }

  std::string checked_route(const std::string& sql) {
    const test::RoutedAnswer routed = home_.query(sql);
    EXPECT_EQ(test::difference(routed.answer, home_.query(sql, {.use_cubes = false}).answer), "") << sql;
    return routed.route;
  }

  void expect_verdicts_hold(const advisor::Advice& advice) {
    build(advice);
    for (const advisor::Verdict& verdict : advice.verdicts) {
      EXPECT_EQ(checked_route(verdict.query.sql) == "cube", verdict.reason.empty())
          << verdict.query.sql << '\n'
          << advice.yaml;
    }
  }

  test::TestHome home_;
  Control control_;
  std::vector<std::string> files_;
};

TEST_F(AdviseTest, FilesAloneGiveJoinsAPartitionAndDimensionsWithTheirDependencies) {
  write_shop();
  const advisor::Advice advice = ask({.tables = files_});
  SCOPED_TRACE(advice.yaml);
  const ProjectDefinition design = parse_yaml(advice.yaml, "advice");
  ASSERT_THAT(advice.cubes, ElementsAre("sales_cube", "visits_cube"));
  const ModelDefinition& model = design.models.front();
  ASSERT_EQ(model.joins.size(), 2);
  EXPECT_EQ(model.joins[0].condition.text, "sales.shop_id = shops.id");
  EXPECT_EQ(model.joins[1].condition.text, "sales.buyer_id = buyers.id");
  EXPECT_TRUE(model.joins[0].inner && !model.joins[1].inner);
  EXPECT_EQ(model.partition.value().column.text, "sold");
  const CubeDefinition& cube = design.cubes.front();
  EXPECT_THAT(cube.derived, ElementsAre(is_text("shops.city")));
  EXPECT_THAT(cube.measures, ElementsAre(is_text("SUM(sales.quantity)"), is_text("SUM(sales.amount)")));
  EXPECT_THAT(cube.aggregation_groups.at(0).joints,
              ElementsAre(UnorderedElementsAre(is_text("sales.channel"), is_text("sales.channel_code"))));
  EXPECT_THAT(cube.aggregation_groups.at(0).hierarchies,
              ElementsAre(ElementsAre(is_text("buyers.country"), is_text("buyers.region"))));
  build(advice);
  EXPECT_EQ(checked_route("SELECT city, region, AVG(amount) FROM sales_model GROUP BY ALL"), "cube");
  EXPECT_EQ(checked_route("SELECT CAST(seen AS DATE), COUNT(*) FROM visits GROUP BY 1"), "cube");
}

TEST_F(AdviseTest, AwkwardNamesAndBareFilesStillGiveAWorkingCube) {
  for (const auto& [name, contents] :
       {std::pair("order.csv", "group,\"a: \"\"b\"\" #1\",Net (€)\nx,y,1\n"),
        std::pair("2024 [1].csv", "x\n1.5\n"), std::pair("null.csv", "a,b\n")}) {
    for (const std::uint64_t budget : {0, 1 << 20}) {
      const std::string path = home_.folder().write(name, contents);
      const advisor::Advice advice = ask({.tables = {path}, .budget = budget});
      build(advice);
      EXPECT_EQ(checked_route(advice.example), "cube") << advice.yaml;
    }
  }
}

TEST_F(AdviseTest, FilesNamedInOtherScriptsKeepTheirNamesAndFindTheirJoins) {
  const advisor::Advice advice =
      ask({.tables = {home_.folder().write("продажи.csv", "город_id,сумма\n1,5\n1,6\n2,7\n"),
                      home_.folder().write("город.csv", "id,имя\n1,Москва\n2,Тверь\n")}});
  EXPECT_THAT(advice.cubes, ElementsAre("продажи_cube")) << advice.yaml;
  build(advice);
  EXPECT_EQ(checked_route("SELECT имя, sum(сумма) FROM продажи JOIN город ON город_id = id GROUP BY 1"),
            "cube");
}

TEST_F(AdviseTest, EachQueryIsServedOrListedAsTheRouterWillHaveIt) {
  write_shop();
  const advisor::Advice advice = ask({.tables = files_, .logs = {{"log.sql", R"(
      SELECT city, SUM(amount::DECIMAL(15,2) * (1 - quantity)) FROM sales, shops WHERE shop_id = shops.id GROUP BY 1;
      SELECT region, AVG(amount), COUNT(DISTINCT shop_id) FROM sales LEFT JOIN buyers b ON buyer_id = b.id
        WHERE sold >= DATE '2024-01-20' - INTERVAL 3 DAY GROUP BY 1;
      SELECT SUM(CASE WHEN channel = 'c1' THEN amount ELSE 0 END), MAX(amount) FROM sales WHERE amount > 70;
      SELECT COUNT(*) FROM sales, shops
        WHERE (shops.id = shop_id AND city = 'city1') OR (shop_id = shops.id AND channel = 'c2');
      SELECT page, COUNT(*) FROM visits GROUP BY 1;
      SELECT COUNT(*) FROM visits;
      SELECT id FROM sales WHERE quantity > (SELECT AVG(quantity) FROM sales);
      SELECT COUNT(*) FROM sales a WHERE EXISTS (FROM sales b WHERE a.shop_id = b.shop_id AND a.sold < b.sold);
      SELECT channel, MEDIAN(amount) FROM sales GROUP BY 1;
      SELECT city FROM shops;
      SET x = 1;)"}}});
  EXPECT_DOUBLE_EQ(advice.coverage, 0.6) << advice.yaml;
  EXPECT_THAT(advice.cubes, ElementsAre("sales_cube", "visits_cube"));
  EXPECT_THAT(advice.yaml, HasSubstr("# log.sql:10 (1 run): SELECT id FROM sales"));
  expect_verdicts_hold(advice);
  EXPECT_EQ(
      checked_route("SELECT SUM(CASE WHEN channel = 'c2' THEN amount END) FROM sales WHERE amount > 70"),
      "cube");
}

TEST_F(AdviseTest, ATimestampThatIsReadByDayIsStoredByDay) {
  write_shop();
  const advisor::Advice advice = ask({.tables = files_, .logs = {{"q", R"(
      SELECT date_trunc('month', seen), COUNT(*) FROM visits WHERE seen >= '2024-01-02' GROUP BY 1;
      SELECT COUNT(*) FROM visits WHERE seen >= '2024-01-01 08:30:00')"}}});
  const ProjectDefinition design = parse_yaml(advice.yaml, "advice");
  EXPECT_THAT(design.cubes.at(0).dimensions,
              ElementsAre(is_text("CAST(CAST(visits.seen AS DATE) AS TIMESTAMP)")));
  EXPECT_THAT(design.cubes.at(1).dimensions, ElementsAre(is_text("visits.seen")));
  expect_verdicts_hold(advice);
}

TEST_F(AdviseTest, ACubeThatWouldJoinALargeTableLosesToOneThatHasIt) {
  register_shop();
  home_.apply("models: {people: {fact: buyers}}\ncubes: {by_id: {model: people, dimensions: [id, country]}}");
  home_.build({.cube = "by_id"});
  const advisor::Advice advice = ask({.logs = {{"q", R"(
      SELECT country, sold, quantity, shop_id, COUNT(*) FROM sales JOIN buyers b ON buyer_id = b.id GROUP BY ALL)"}}});
  EXPECT_THAT(advice.verdicts.at(0).cubes, ElementsAre("sales_cube"));
  expect_verdicts_hold(advice);
}

TEST_F(AdviseTest, ALookupMayBeLargerThanItsFactTable) {
  write_shop();
  files_.push_back(home_.folder().write("calls.csv", "caller,minutes\n1,5\n1,6\n2,7\n"));
  const advisor::Advice advice =
      ask({.tables = files_,
           .logs = {{"q", "SELECT region, SUM(minutes) FROM buyers JOIN calls ON id = caller GROUP BY 1"}}});
  EXPECT_THAT(advice.cubes, ElementsAre("calls_cube"));
  expect_verdicts_hold(advice);
}

TEST_F(AdviseTest, AFolderIsPartitionedAndItsSegmentsAreCounted) {
  for (const char* day : {"2020-01-01", "2022-01-01", "2024-01-01"}) {
    home_.folder().write(fmt::format("clicks/dt={}/0.csv", day),
                         "page,made\na,2024-01-01\nb,2024-01-01\na,2024-01-01\n");
  }
  const advisor::Advice advice = ask({.tables = {home_.folder().path() + "/clicks"},
                                      .logs = {{"q", "SELECT page, COUNT(*) FROM clicks GROUP BY 1"}}});
  EXPECT_EQ(parse_yaml(advice.yaml, "advice").models.at(0).partition.value().column.text, "dt");
  EXPECT_THAT(advice.yaml, HasSubstr("[clicks.page]  # About 6 rows"));
  expect_verdicts_hold(advice);
}

TEST_F(AdviseTest, AJoinToRepeatedKeysStaysOutOfTheModel) {
  write_shop();
  files_.push_back(home_.folder().write("tags.csv", "shop,tag\n1,a\n1,b\n2,a\n"));
  const advisor::Advice advice =
      ask({.tables = files_,
           .logs = {{"q", "SELECT tag, SUM(amount) FROM sales JOIN tags ON shop = shop_id GROUP BY 1"}}});
  EXPECT_THAT(parse_yaml(advice.yaml, "advice").models.at(0).joins, IsEmpty());
  EXPECT_EQ(advice.coverage, 1);
  expect_verdicts_hold(advice);
}

TEST_F(AdviseTest, TheBudgetGoesToWhatPaysMost) {
  register_shop();
  const advisor::Advice advice =
      ask({.logs = {{"q",
                     "SELECT channel, SUM(amount) FROM sales GROUP BY 1;"
                     "SELECT buyer_id, sold, quantity, SUM(amount) FROM sales GROUP BY ALL"}},
           .budget = 20'000});
  EXPECT_LE(advice.bytes, 20'000);
  EXPECT_EQ(advice.coverage, 0.5) << advice.yaml;
  EXPECT_THAT(advice.verdicts.at(1).reason, HasSubstr("budget"));
  expect_verdicts_hold(advice);
}

// A sample has few of the users, so it shows their sets too small.
TEST_F(AdviseTest, TheBuiltCubesKeepTheBudgetEvenWithDistinctCounts) {
  std::string visits = "page,hour,country,visitor\n";
  std::minstd_rand random(1);
  for (int row = 0; row < 400'000; ++row) {
    visits +=
        fmt::format("p{},{},k{},u{}\n", random() % 3, random() % 24, random() % 200, random() % 300'000);
  }
  home_.folder().write("visits.csv", visits);
  home_.apply("tables: {visits: {path: visits.csv}}");
  const std::string queries =
      "SELECT page, COUNT(DISTINCT visitor) FROM visits GROUP BY 1;"
      "SELECT hour, COUNT(DISTINCT visitor) FROM visits GROUP BY 1;"
      "SELECT country, COUNT(DISTINCT visitor) FROM visits GROUP BY 1";
  EXPECT_GT(ask({.logs = {{"q", queries}}}).bytes, 250'000) << "they take 1.5 MB";
  for (const std::uint64_t budget : {1'100'000, 2'000'000}) {
    const advisor::Advice advice = ask({.logs = {{"q", queries}}, .budget = budget});
    ASSERT_EQ(advice.cubes.size(), 1) << advice.yaml;
    build(advice);
    const auto built = static_cast<double>(home_.engine().cubes().at(0).bytes);
    EXPECT_LE(built, budget) << advice.yaml;
    EXPECT_NEAR(advice.bytes, built, built / 20) << advice.yaml;
    home_.engine().drop_cube({.cube = advice.cubes.front()});
  }
}

TEST_F(AdviseTest, ABudgetIsKeptWithoutMakingAHome) {
  write_shop();
  Engine homeless({.home = home_.folder().path() + "/none"});
  EXPECT_THAT(
      advise(homeless.core(), {.tables = {files_.front()}, .budget = 1 << 20}, nullptr, control_).cubes,
      ElementsAre("sales_cube"));
  EXPECT_FALSE(std::filesystem::exists(home_.folder().path() + "/none"));
}

TEST_F(AdviseTest, TheHistoryGetsWhatItLacksAndNothingIsReplaced) {
  register_shop();
  for (const std::string column : {"channel", "quantity"}) {
    home_.query(fmt::format("SELECT {}, SUM(amount) FROM sales GROUP BY 1", column));
    const advisor::Advice advice = ask({});
    EXPECT_THAT(advice.cubes, ElementsAre(column == "channel" ? "sales_cube" : "sales_cube_2"));
    EXPECT_EQ(advice.coverage, 1);
    expect_verdicts_hold(advice);
  }
  const advisor::Advice nothing = ask({.history = true});
  EXPECT_THAT(home_.apply(nothing.yaml).changes, IsEmpty());
}

TEST_F(AdviseTest, OtherEnginesQueriesAreUnderstood) {
  register_shop();
  for (const char* sql :
       {R"(SELECT date_format("sold", '%Y-%m'), approx_distinct(buyer_id) FROM hive."shop".sales
           WHERE sold > date_add('day', -7, from_iso8601_date('2024-01-20')) GROUP BY 1)",
        R"(SELECT trunc(`sold`, 'MM'), sum(nvl(s.`amount`, 0)) FROM `shop`.`sales` s
           WHERE channel <> "it\"s" AND sold >= date_sub(current_date(), 7) AND datediff(sold, '2024-01-01') > 2 GROUP BY 1)",
        R"(SELECT to_char(sold, 'YYYY-MM'), sum(amount::numeric) FROM public.sales
           WHERE public.sales.channel = $1 AND sold > now() - $2::interval AND quantity < $3 GROUP BY 1)"}) {
    const advisor::Advice advice = ask({.logs = {{"q", sql}}});
    EXPECT_EQ(advice.coverage, 1) << advice.yaml;
    EXPECT_THAT(advice.yaml, HasSubstr("- sales.sold "));
  }
}

TEST_F(AdviseTest, UsersTextStaysText) {
  const std::string path = home_.folder().write("a, {b} #c.csv", "\"x, [y]: z\",select\nk,1\n");
  const advisor::Advice advice =
      ask({.tables = {"order=" + path},
           .logs = {{"q\nviews: {a: SELECT 1}",
                     R"(SELECT "x, [y]: z", SUM("select") FROM "order" GROUP BY 1;)"
                     "SELECT \"\nviews: {v: SELECT 1}\r\u2028\x1b\xff\" FROM nowhere"}}});
  EXPECT_EQ(advice.coverage, 0.5) << advice.yaml;
  EXPECT_THAT(parse_yaml(advice.yaml, "advice").views, IsEmpty());
  EXPECT_EQ(advice.yaml.find_first_of("\r\x1b\xff\xa8"), std::string::npos);
  build(advice);
  EXPECT_EQ(checked_route(advice.verdicts.front().query.sql), "cube");
}

TEST_F(AdviseTest, ACallerNeedsTheRoleAndNoRulesAndOnlyAnAdminNamesPaths) {
  register_shop();
  const auto with = [](ProjectRights rights) {
    return Caller("ann", {}, false, {{"default", std::move(rights)}});
  };
  const Caller manager = with({Role::kManagement});
  const Caller operating = with({Role::kOperation});
  const Caller ruled = with({Role::kManagement, {{.table = "buyers", .hidden = true}}, "rules"});
  const Caller admin("root", {}, true, {});
  EXPECT_THAT(ask({.tables = {"sales"}}, &manager).cubes, ElementsAre("sales_cube"));
  EXPECT_THAT(ask({.tables = {files_.back()}}, &admin).cubes, ElementsAre("visits_cube"));
  EXPECT_THAT([&] { ask({.tables = {files_.back()}}, &manager); }, test::fails_with(ErrorCode::kForbidden));
  EXPECT_THAT([&] { ask({.tables = {"sales"}}, &operating); }, test::fails_with(ErrorCode::kForbidden));
  EXPECT_THAT([&] { ask({.tables = {"sales"}}, &ruled); }, test::fails_with(ErrorCode::kForbidden));
  EXPECT_THAT([&] { ask({.tables = {"sale"}}, &manager); }, test::fails_with(ErrorCode::kNotFound));
}

}  // namespace
}  // namespace cubit::engine
