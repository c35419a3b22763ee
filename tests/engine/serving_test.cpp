#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <future>
#include <regex>
#include <thread>

#include "engine/access/caller.hpp"
#include "engine/core.hpp"
#include "engine/serving/query_service.hpp"
#include "engine/serving/signature.hpp"
#include "engine/shop.hpp"

namespace cubit::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kFirstDay = "SELECT sum(amount) FROM sales WHERE dt = '2024-01-01'";
constexpr const char* kRaw = "SELECT max(item) FROM sales";
constexpr const char* kEndless =
    "SELECT count(*) FROM sales, range(1000000000000) t(n) WHERE n % amount = 77";

class ServingTest : public ShopTest {
 protected:
  engine::QueryService& queries() { return engine_->core().queries(); }
  void serve(engine::ServingOptions options = {}) { queries().serve(std::move(options)); }

  /// As `answer`, with "cached" for a hit.
  std::string served(const std::string& sql, const engine::QueryOptions& options = {}) {
    const std::string text = answer(sql, options);
    return report_.cached ? "cached " + text : text;
  }

  /// With no poll before it, and from any thread.
  std::string ask(const std::string& sql, engine::QueryReport* report = nullptr) {
    sql::Result result;
    Control control;
    engine::QueryReport got = engine_->query({sql}, {}, result, control);
    if (report != nullptr) {
      *report = std::move(got);
    }
    return rows_of(result);
  }

  static engine::QueryOptions as(const std::string& user) {
    const std::map<std::string, engine::ProjectRights> rights = {{"shop", {engine::Role::kQuery}}};
    return {.project = "shop",
            .caller = std::make_shared<engine::Caller>(user, std::vector<std::string>(), false, rights)};
  }

  static void wait_until(const std::function<bool()>& condition) {
    for (int tries = 0; !condition(); ++tries) {
      ASSERT_LT(tries, 6000);
      std::this_thread::sleep_for(10ms);
    }
  }

  /// 6,000 items a day in two shops.
  void write_large_day(int day) {
    std::string rows;
    for (int item = 0; item < 6000; ++item) {
      rows += fmt::format("{},item{},{}\n", 1 + item % 2, item, item % 7 + day);
    }
    write_day(day, rows);
  }
};

TEST_F(ServingTest, ABuildInvalidatesOnlyTheAnswersThatItChanges) {
  build_daily(2);
  serve();
  EXPECT_EQ(served(kTotal), "cube: 33");
  EXPECT_EQ(served(kFirstDay), "cube: 11");
  EXPECT_EQ(served(kTotal), "cached cube: 33");

  write_days(3, 3);
  EXPECT_EQ(served(kTotal), "mixed: 66");
  EXPECT_EQ(served(kTotal), "cached mixed: 66");
  build();
  EXPECT_EQ(served(kTotal), "cube: 66");
  EXPECT_EQ(served(kFirstDay), "cached cube: 11");

  write_day(1, "1,tea,5\n");
  EXPECT_EQ(served(kFirstDay), "source: 5");
  EXPECT_EQ(served(kTotal, {.use_cache = false}), "mixed: 60");
}

TEST_F(ServingTest, CachedAnswersFollowLookupsRawRowsAndDefinitions) {
  build_daily(1, {.cube = ", derived: [manager]"});
  serve();
  const std::string by_manager =
      "SELECT manager, sum(amount) FROM sales LEFT JOIN shops ON shop = shops.id GROUP BY 1 ORDER BY 1";
  EXPECT_EQ(served(by_manager), "cube: ann 1, bo 10");
  EXPECT_EQ(served(by_manager), "cached cube: ann 1, bo 10");
  write_shops("1,Oslo,dee\n2,Rome,bo\n3,Bern,cy\n");
  EXPECT_EQ(served(by_manager), "cube: bo 10, dee 1");

  EXPECT_EQ(served(kRaw), "source: tea");
  EXPECT_EQ(served(kRaw), "cached source: tea");
  write_day(2, "1,yam,1\n");
  EXPECT_EQ(served(kRaw), "source: yam");

  engine_->set_enabled({"c"}, false);
  EXPECT_EQ(served(by_manager), "source: bo 10, dee 2");
}

TEST_F(ServingTest, WhatReadsTheClockOrChanceIsNeverCached) {
  build_daily(1);
  serve();
  for (const char* sql :
       {"SELECT sum(amount) FROM sales WHERE dt < now()", "SELECT random() < 2",
        "SELECT count(*) FROM range(now()::DATE - 3, now()::DATE, INTERVAL 1 DAY)",
        "SELECT count(*) FROM sales USING SAMPLE 1", "SELECT 1 LIMIT (random() + 2)::INT"}) {
    answer(sql);
    answer(sql);
    EXPECT_FALSE(report_.cached) << sql;
  }
}

TEST_F(ServingTest, AnAnswerThatUsesTheDateIsKept) {
  build_daily(1);
  serve();
  const std::string sql = "SELECT sum(amount) FROM sales WHERE dt < current_date";
  const std::uint64_t day = engine::current_day();
  EXPECT_EQ(served(sql), "cube: 11");
  EXPECT_TRUE(served(sql) == "cached cube: 11" || engine::current_day() != day);
}

TEST_F(ServingTest, ParametersArePartOfTheKey) {
  build_daily(2);
  serve();
  const std::string sql = "SELECT sum(amount) FROM sales WHERE dt = $1";
  EXPECT_EQ(served(sql, {.parameters = {{"2024-01-01"}}}), "cube: 11");
  EXPECT_EQ(served(sql, {.parameters = {{"2024-01-02"}}}), "cube: 22");
  EXPECT_EQ(served(sql, {.parameters = {{"2024-01-01"}}}), "cached cube: 11");
}

TEST_F(ServingTest, ANewDayRecomputesOnlyThatDay) {
  write_large_day(1);
  write_large_day(2);
  apply({.cube = ", cuboids: [[dt, city, item]]",
         .dimensions = "dt, city, item",
         .measures = "SUM(amount), MIN(item), COUNT(DISTINCT item), VAR_POP(amount)"});
  build_days(1, 1);
  build_days(2, 2);
  serve();
  const auto since = [](const std::string& day) {
    return "SELECT upper(city), sum(amount), min(item), count(DISTINCT item), round(var_pop(amount), 6) FROM "
           "sales "
           "LEFT JOIN shops ON shop = shops.id WHERE dt >= '" +
           day + "' GROUP BY 1 ORDER BY 1";
  };
  EXPECT_THAT(checked_answer(since("2024-01-01")), testing::StartsWith("cube"));
  EXPECT_EQ(report_.cells_read(), 12'000);

  write_large_day(3);
  build_days(3, 3);
  EXPECT_THAT(checked_answer(since("2024-01-02")), testing::StartsWith("cube"));
  EXPECT_EQ(report_.cells_read(), 6000);
  checked_answer(since("2023-01-01"));
  EXPECT_EQ(report_.cells_read(), 0);
}

TEST_F(ServingTest, IdenticalQueriesInFlightRunOnce) {
  build_daily(1);
  serve();
  std::vector<engine::QueryReport> reports(8);
  {
    std::vector<std::jthread> clients;
    for (engine::QueryReport& report : reports) {
      clients.emplace_back(
          [&] { EXPECT_EQ(ask("SELECT sum(n % 7) FROM range(14000000) t(n)", &report), "42000000"); });
    }
  }
  EXPECT_EQ(std::ranges::count(reports, false, &engine::QueryReport::cached), 1);
}

TEST_F(ServingTest, TheServerSeesNewFilesAndOtherProcessesBuildsByItself) {
  build_daily(1);
  serve({.poll_interval = 20ms});
  EXPECT_EQ(ask(kTotal), "11");
  write_days(2, 2);
  engine::QueryReport report;
  wait_until([&] { return ask(kTotal, &report) == "33"; });
  EXPECT_EQ(report.route, engine::Route::kMixed);

  engine::Engine(options_).build({"c"}, control_);
  wait_until([&] { return ask(kTotal, &report) == "33" && report.route == engine::Route::kCube; });

  now_ += 5000;
  wait_until([&] { return ask(kTotal, &report) == "33" && report.as_of == now_; });
  EXPECT_TRUE(report.cached);
}

TEST_F(ServingTest, AFileThatIsReplacedBetweenTwoPollsFailsNoQuery) {
  build_daily(1);
  const std::string replaced = write_day(2, "1,yam,1\n");
  serve({.poll_interval = 1h});
  EXPECT_EQ(ask(kRaw), "yam");
  write_day(2, "1,zest,5\n", "compacted.csv");
  std::filesystem::remove(replaced);
  EXPECT_EQ(ask("SELECT max(item), count(*) FROM sales"), "zest 3");
  EXPECT_EQ(ask(kTotal), "16");
}

TEST_F(ServingTest, ARestoreOfTheSameStateFailsNoQuery) {
  build_daily(1, {.measures = "COUNT(DISTINCT item)"});
  write_day(2, "1,yam,1\n");
  serve();
  EXPECT_EQ(answer("SELECT count(*) FROM sales"), "mixed: 3");
  engine::Engine other(options_);
  other.backup(folder_.path() + "/saved", control_);
  other.restore(folder_.path() + "/saved", /*force=*/true, control_);
  EXPECT_THAT(checked_answer("SELECT count(DISTINCT item) FROM sales"), HasSubstr("mixed"));
}

TEST_F(ServingTest, AProjectWhoseStorageFailsKeepsNoOtherOld) {
  build_daily(1);
  folder_.write("zoo.csv", "n\n1\n");
  engine_->apply({folder_.write("zoo.yaml", "project: zoo\ntables: {zoo: {path: zoo.csv}}")});
  const auto animals = [&] {
    sql::Result result;
    engine_->query({"SELECT count(*) FROM zoo"}, {.project = "zoo"}, result, control_);
    return rows_of(result);
  };
  std::atomic<int> troubles = 0;
  disk_.before_map = [&, tester = std::this_thread::get_id()] {
    if (std::this_thread::get_id() != tester) {
      throw UserError(ErrorCode::kUnavailable, "The storage is away.");
    }
  };
  serve({.poll_interval = 20ms, .on_trouble = [&](const std::string&) { ++troubles; }});
  EXPECT_EQ(answer(kTotal, {.project = "shop"}), "cube: 11");
  EXPECT_EQ(animals(), "1");
  write_days(2, 2);
  engine::EngineOptions elsewhere = options_;
  elsewhere.files = &local_file_system();
  engine::Engine(elsewhere).build({.cube = "c", .project = "shop"}, control_);
  wait_until([&] { return troubles > 0; });
  EXPECT_EQ(animals(), "1");

  folder_.write("zoo.csv", "n\n1\n2\n");
  wait_until([&] { return animals() == "2"; });
  queries().stop_serving();
}

TEST_F(ServingTest, HeavyQueriesTakeTurnsAndLightOnesPassThem) {
  build_daily(1);
  serve({.max_heavy_queries = 1, .max_waiting_queries = 1});
  const auto start = [&](const std::string& sql) {
    return std::async(std::launch::async, [=, this] { return ask(sql); });
  };
  std::future<std::string> first = start(kEndless);
  std::future<std::string> second = start(std::string(kEndless) + " + 1");
  wait_until([&] { return queries().counters().waiting == 1; });

  EXPECT_THAT([&] { ask(kRaw); }, fails_with(ErrorCode::kBusy));
  EXPECT_EQ(ask(kTotal), "11");
  for (const engine::RunningQuery& running : queries().running()) {
    EXPECT_TRUE(queries().stop(running.id));
  }
  EXPECT_THAT([&] { first.get(); }, fails_with(ErrorCode::kCancelled));
  EXPECT_THAT([&] { second.get(); }, fails_with(ErrorCode::kCancelled));
  EXPECT_EQ(ask(kRaw), "tea");
}

TEST_F(ServingTest, AQueryThatProvesHeavyTakesATurnThoughItReadsNoFacts) {
  build_daily(1);
  serve({.max_heavy_queries = 1, .max_waiting_queries = 2});
  const std::string endless = "(SELECT max(hash(n)) AS id FROM range(1000000000000) t(n))";
  std::vector<std::future<std::string>> asked;
  for (const std::string& sql :
       {"FROM " + endless, "FROM shops JOIN " + endless + " USING (id)",
        "SELECT sum(amount) FROM sales JOIN " + endless + " ON dt = DATE '2024-01-01' + id::INT"}) {
    asked.push_back(std::async(std::launch::async, [=, this] { return ask(sql); }));
  }
  wait_until([&] { return queries().counters().waiting == 2; });
  EXPECT_EQ(ask("SELECT count(*) FROM shops"), "3");
  for (const engine::RunningQuery& running : queries().running()) {
    queries().stop(running.id);
  }
  for (std::future<std::string>& one : asked) {
    EXPECT_THAT([&] { one.get(); }, fails_with(ErrorCode::kCancelled));
  }
}

TEST_F(ServingTest, ATimeoutStopsEvenOneLongCallOfAFunction) {
  build_daily(1);
  serve();
  for (const std::string call :
       {"list_sum([levenshtein(repeat('a', 5000 + k), repeat(#, 5000)) FOR k IN range(2000)])",
        "list_sum([list_sum([list_sum(range(i + j + len(#))) FOR j IN range(5000)]) FOR i IN range(5000)])",
        "repeat(#, 500000) LIKE '%' || repeat('_', 200000) || '?'"}) {
    // While it is bound, for a dimension's values, and on raw rows.
    for (const char* text : {"'b'", "city[1]", "item[1]"}) {
      const std::string sql =
          fmt::format("SELECT count(*) FROM sales JOIN shops ON shop = id WHERE ({})::INT > 0",
                      std::regex_replace(call, std::regex("#"), text));
      EXPECT_THAT([&] { answer(sql, {.timeout = 50ms}); }, fails_with(ErrorCode::kTimeout)) << sql;
    }
  }
  EXPECT_THAT([&] { answer("SELECT levenshtein(repeat('a', 1000000), repeat('b', 1000000))"); },
              fails_with(ErrorCode::kLimitExceeded, "levenshtein"));
  EXPECT_EQ(ask("SELECT repeat('a', 500) ILIKE repeat('%a', 30) || '%b', repeat('a', 500) GLOB repeat('*a', "
                "30) || 'b'"),
            "false false");
}

TEST_F(ServingTest, AQueryPastItsTimeOrMemoryFailsAlone) {
  build_daily(1);
  serve({.query_memory_bytes = 64 << 20});
  EXPECT_THAT([&] { answer(kEndless, {.timeout = 50ms}); }, fails_with(ErrorCode::kTimeout));
  for (const char* sql :
       {"SELECT len(repeat('x', 1000000000))", "SELECT len(list(n)) FROM range(500000000) t(n)"}) {
    EXPECT_THAT([&] { answer(sql); }, fails_with(ErrorCode::kLimitExceeded, "64 MB")) << sql;
  }
  EXPECT_THAT([&] { engine_->describe({"FROM range(len(repeat('x', 1000000000)))"}, {}); },
              fails_with(ErrorCode::kLimitExceeded, "64 MB"));
  EXPECT_EQ(answer(kRaw), "source: tea");
}

TEST_F(ServingTest, AProjectCanCapOrRefuseQueriesThatMissItsCubes) {
  write_large_day(1);
  write_day(2, "1,yam,1\n");
  apply();
  build();
  serve();
  EXPECT_EQ(answer(kRaw, as("reader")), "source: yam");

  queries().set_miss_policy("shop", {.max_bytes = 10'000});
  EXPECT_THAT([&] { answer(kRaw, as("reader")); }, fails_with(ErrorCode::kLimitExceeded, "10,000 bytes"));

  queries().set_miss_policy("shop", {.allowed = false});
  EXPECT_THAT([&] { answer(kRaw, as("reader")); }, fails_with(ErrorCode::kNoCube, "item"));
  EXPECT_THAT(answer(kTotal, as("reader")), HasSubstr("cube"));
  EXPECT_EQ(answer("SELECT count(*) FROM shops", as("reader")), "lookup: 3");
  EXPECT_EQ(answer(kRaw), "source: yam");
}

TEST_F(ServingTest, TheHistoryRanksEachTextOnceWithAllItsRuns) {
  build_daily(1);
  using Order = catalog::QuerySearch::Order;
  const auto run = [&](const char* sql, std::uint64_t count, std::uint64_t microseconds, const char* route) {
    return catalog::QueryRecord{now_, "shop", "", sql, count, microseconds, 0, 0, route};
  };
  const catalog::History runs{
      {run("a", 1, 5, "source"), run("b", 3, 7, "mixed"), run("a", 4, 6, "source"), run("c", 9, 8, "cube")}};
  engine_->core().home().catalog().write([&](catalog::Writer& writer) { add_history(writer, runs, now_); });
  const auto ranked = [&](Order order) {
    std::string text;
    for (const catalog::QueryRecord& query : queries().history({.order = order, .limit = 2}, nullptr)) {
      text += fmt::format("{} {} {};", query.sql, query.count, query.microseconds);
    }
    return text;
  };
  EXPECT_EQ(ranked(Order::kSlowest), "c 9 8;b 3 7;");
  EXPECT_EQ(ranked(Order::kMostMissed), "a 5 6;b 3 7;");
}

TEST_F(ServingTest, TheHistoryHasCommandsAndCallersButShowsUsersOnlyTheirOwn) {
  build_daily(2);
  answer(kFirstDay);
  restart();
  serve();
  answer(kRaw, as("reader"));
  answer(kByCity, as("analyst"));
  EXPECT_THAT([&] { answer("SELECT '\xff'", as("analyst")); }, fails_with(ErrorCode::kInvalidSql));

  std::vector<std::string> lines;
  for (const catalog::QueryRecord& query : queries().history({}, nullptr)) {
    lines.push_back(fmt::format("{}/{}/{}/{}", query.user, query.route, query.cubes, query.reason.empty()));
  }
  EXPECT_THAT(lines, testing::UnorderedElementsAre("/cube/c/true", "reader/source//false",
                                                   "analyst/cube/c/true", "analyst///false"));
  EXPECT_THAT(queries().history({}, as("reader").caller.get()),
              ElementsAre(testing::Field(&catalog::QueryRecord::sql, kRaw)));

  const catalog::QueryTotals totals = queries().totals("shop", {}).at(0);
  EXPECT_THAT((std::vector{totals.queries, totals.from_cubes, totals.from_source, totals.failed}),
              ElementsAre(4, 2, 1, 1));
  const auto shapes = engine_->core().home().catalog().read(
      [](catalog::Reader& reader) { return catalog::query_shapes(reader, {"shop", "c"}); });
  ASSERT_EQ(shapes.size(), 2);
  EXPECT_EQ(shapes[0].equal.size() + shapes[1].equal.size(), 1);
  EXPECT_EQ(shapes[0].grouped.size() + shapes[1].grouped.size(), 1);
}

}  // namespace
}  // namespace cubit::test
