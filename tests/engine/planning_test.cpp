#include "engine/planning/planning.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>

#include "engine/access/caller.hpp"
#include "engine/core.hpp"
#include "engine/planning/autopilot.hpp"
#include "engine/shop.hpp"
#include "support/reference_database.hpp"

namespace cubit::test {
namespace {

using engine::CubeStatistics;
using engine::CuboidStatistics;
using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAre;
using Keys = std::vector<std::vector<std::string>>;

constexpr const char* kDimensions = "dt, a, b, c, d, e, f, g, h";
constexpr const char* kByA =
    "SELECT a, sum(amount), count(DISTINCT buyer) FROM events WHERE b = 3 GROUP BY a ORDER BY a";
constexpr const char* kByC =
    "SELECT c, d, sum(amount) FROM events WHERE dt >= '2024-01-02' GROUP BY ALL ORDER BY ALL";

/// The cube `c` over events(dt, a to h, buyer, amount) and buyers(id, tier), with a file for each day.
class PlanningTest : public ShopTest {
 protected:
  void write_events(int first, int last, int rows = 15'000) {
    std::filesystem::create_directories(folder_.file("events"));
    for (int day = first; day <= last; ++day) {
      std::string columns;
      for (int salt = 0;
           const auto& [name, values] :
           {std::pair{'a', 20}, {'b', 30}, {'c', 5}, {'d', 8}, {'e', 100}, {'f', 3}, {'g', 12}, {'h', 500}}) {
        columns += fmt::format(", (hash(i * 16 + {}) % {})::INT AS {}", ++salt, values, name);
      }
      files_.execute(
          fmt::format("COPY (SELECT DATE '{}' AS dt{}, (hash(i) % 200000)::INT AS buyer, (i % 100)::INT AS "
                      "amount FROM range({}, {}) t(i)) TO '{}'",
                      date(day), columns, day * 1'000'000, day * 1'000'000 + rows,
                      folder_.file(fmt::format("events/{}.parquet", day))));
    }
    if (first == 1) {
      files_.execute(fmt::format("COPY (SELECT i::INT AS id, i % 3 AS tier FROM range(200000) t(i)) TO '{}'",
                                 folder_.file("buyers.parquet")));
    }
  }

  engine::ApplyReport define(const std::string& more = "", const std::string& dimensions = kDimensions) {
    return engine_->apply({.path = folder_.write("events.yaml", fmt::format(R"yaml(
tables: {{events: {{path: events/}}, buyers: {{path: buyers.parquet}}}}
models: {{star: {{fact: events, joins: [{{table: buyers, type: left, condition: buyer = id}}], partition: {{column: dt}}}}}}
cubes: {{c: {{model: star, dimensions: [{}], measures: ["SUM(amount)", "COUNT(DISTINCT buyer)"]{}}}}}
)yaml",
                                                                            dimensions, more))});
  }

  void build_two_days(const std::string& more = "", const std::string& dimensions = kDimensions) {
    write_events(1, 2);
    define(more, dimensions);
    build_days(1, 1);
    build_days(2, 2);
  }

  engine::Planning planning(const engine::Caller* caller = nullptr) { return {engine_->core(), caller}; }
  CubeStatistics statistics() { return planning().statistics({"c"}, "", control_); }
  engine::JobReport optimize(engine::OptimizeRequest request = {}) {
    request.cube = {"c"};
    return planning().optimize(request, control_);
  }

  Keys built_keys() {
    Keys keys;
    std::ranges::transform(statistics().cuboids, std::back_inserter(keys), &CuboidStatistics::dimensions);
    std::ranges::sort(keys);
    return keys;
  }

  void ask(const std::string& sql, int times) {
    for (int time = 0; time < times; ++time) {
      sql::Result result;
      engine_->query({sql}, {}, result, control_);
    }
  }

  std::uint64_t cells_read(const std::string& sql) {
    EXPECT_THAT(checked_answer(sql), testing::StartsWith("cube: "));
    std::uint64_t cells = 0;
    const engine::Explanation explanation = engine_->explain({sql}, {}, control_);
    for (const engine::CuboidRead& read : explanation.report.aggregations.at(0).cuboids) {
      cells += read.cells_read;
    }
    return cells;
  }

  /// Fires the autopilot, runs any job that it queues, and gives the number of its decisions.
  std::size_t fly() {
    const std::shared_ptr<const engine::Project> project = engine_->core().project("");
    engine::run_autopilot(engine_->core(), project, project->cube("c"), control_);
    if (const catalog::Job job = engine_->jobs().front(); job.status == catalog::JobStatus::kPending) {
      engine_->pause_job(job.id);
      engine_->resume_job(job.id, control_);
    }
    return planning().autopilot_log({"c"}).size();
  }

  ReferenceDatabase files_;
};

auto warning(const std::string& code, const std::string& text) {
  return Contains(
      AllOf(Field(&engine::Finding::code, code), Field(&engine::Finding::message, HasSubstr(text))));
}

TEST_F(PlanningTest, AFirstBuildChoosesTheCuboidsOfACubeThatListsNone) {
  build_two_days();
  EXPECT_EQ(engine_->jobs().size(), 2);
  EXPECT_EQ(statistics().chosen_by, "planner");
  EXPECT_THAT(statistics().warnings, IsEmpty());
  EXPECT_LT(cells_read(kByA), 5000);
  EXPECT_THAT(segments(), Each(Not(HasSubstr("stale"))));

  const Keys chosen = built_keys();
  EXPECT_THAT(define().changes, IsEmpty());
  EXPECT_EQ(build().job, std::nullopt);
  EXPECT_EQ(built_keys(), chosen);

  define(", cuboids: [[a, b]]");
  EXPECT_EQ(engine_->cubes().front().cuboids, 1);
}

TEST_F(PlanningTest, ABuildChoosesAgainOnceSegmentsHaveGrown) {
  write_events(1, 1, 10);
  define();
  build_days(1, 1);
  EXPECT_LT(built_keys().size(), 8);
  write_events(2, 2);
  build_days(2, 2);
  EXPECT_LT(cells_read(kByA), 5000);
}

TEST_F(PlanningTest, ASmallCubeKeepsEverySubset) {
  build_two_days("", "dt, a, b, c, d");
  EXPECT_EQ(built_keys().size(), 32);
  EXPECT_EQ(statistics().chosen_by, "definition");
}

TEST_F(PlanningTest, OptimizingFollowsTheHistoryAndNeedsNoSource) {
  build_two_days(", aggregation_groups: [{includes: [e, f, g]}], cuboids: [[h]], freeze_after: 1d");
  const std::string before = checked_answer(kByA);
  ask(kByA, 300);
  EXPECT_THAT(statistics().cuboids,
              Contains(AllOf(Field(&CuboidStatistics::depth, 0), Field(&CuboidStatistics::hits, 301))));
  const engine::Forecast forecast = planning().forecast({"c"}, 0, control_);
  EXPECT_LT(forecast.after.query_seconds, forecast.before.query_seconds / 1.5);

  std::filesystem::rename(folder_.file("events"), folder_.file("away"));
  std::filesystem::rename(folder_.file("buyers.parquet"), folder_.file("buyers.away"));
  EXPECT_EQ(optimize().segments_written, 2);
  EXPECT_EQ(answer(kByA), before);
  const engine::CuboidRead& read = report_.aggregations.at(0).cuboids.at(0);
  EXPECT_EQ(read.dimensions.at(1), "b");
  EXPECT_LT(read.cells_read, 10'000);
  EXPECT_THAT(built_keys(), AllOf(Contains(ElementsAre("h")), Not(Contains(ElementsAre("e", "f")))));
  EXPECT_NEAR(static_cast<double>(statistics().bytes) / static_cast<double>(forecast.after.bytes), 1, 0.1);
  EXPECT_EQ(optimize().job, std::nullopt);
}

TEST_F(PlanningTest, TheChoiceOutlastsApplyAndBackupUntilItIsReset) {
  const std::string groups = ", aggregation_groups: [{includes: [e, f]}]";
  build_two_days(groups);
  optimize({.cuboids = Keys{{"a", "b", "c", "d", "e", "f", "g", "h", "dt"}, {"b", "a"}, {"c"}}});
  EXPECT_THAT(define(groups).changes, IsEmpty());

  engine_->backup(folder_.file("backup"), control_);
  options_.home = folder_.file("restored");
  restart();
  engine_->restore(folder_.file("backup"), false, control_);
  EXPECT_EQ(build().job, std::nullopt);

  define(groups + ", cuboids: [[g]], exclude_cuboids: [[c]]", "tier, dt, a, b, c, d, e, f, g");
  build();
  EXPECT_THAT(built_keys(), UnorderedElementsAre(ElementsAre("a", "b", "c", "d", "e", "f", "g", "dt", "tier"),
                                                 ElementsAre("b", "a"), ElementsAre("g")));

  optimize({.reset = true});
  EXPECT_EQ(built_keys().size(), 5);
  EXPECT_EQ(statistics().chosen_by, "definition");
}

TEST_F(PlanningTest, TheSegmentsEndWithinTheBudget) {
  build_two_days();
  const std::uint64_t full = statistics().bytes;
  optimize({.budget = full / 2});
  EXPECT_THAT(statistics().bytes, AllOf(testing::Le(full / 2), testing::Gt(full * 0.4)));

  Keys too_many = built_keys();
  too_many.push_back({"h", "e", "a", "b", "c", "d"});
  optimize({.budget = full / 2, .cuboids = too_many});
  EXPECT_LE(statistics().bytes, full / 2);

  EXPECT_THAT(planning().forecast({"c"}, 1000, control_).warnings, warning("budget", "cannot be met"));
  optimize({.budget = 1000});
  EXPECT_EQ(built_keys().size(), 1);
  EXPECT_EQ(cells_read(kByC), 15'000);
}

TEST_F(PlanningTest, SegmentsThatAStoppedJobLeftBehindAnswerAndMerge) {
  build_two_days(", cuboids: [[dt, a, b, c, d]]");
  const engine::OptimizeRequest request{.cube = {"c"}, .cuboids = Keys{{"b", "a"}, {"d", "c", "dt"}}};
  AtStep stop("merge cuboids", [&] { stop.cancel(); }, 2);
  EXPECT_THAT([&] { planning().optimize(request, stop); }, fails_with(ErrorCode::kCancelled));
  EXPECT_THAT(statistics().warnings, warning("incomplete", "lack 2"));
  const std::uint64_t halfway = cells_read(kByA);

  engine_->merge({"c"}, control_);
  EXPECT_EQ(built_keys().size(), 3);
  EXPECT_LT(cells_read(kByA), halfway);
  EXPECT_LT(cells_read(kByC), 100);
  EXPECT_THAT(engine_->verify({"c"}, control_).problems, IsEmpty());
}

TEST_F(PlanningTest, CuboidsComeOutTheSameWhenTheyDoNotFitInMemory) {
  build_two_days(", aggregation_groups: [{includes: [f]}]");
  options_.memory_bytes = 1 << 20;
  restart();
  optimize({.cuboids = Keys{{"dt", "a", "b", "c", "d", "e", "f", "g", "h"}, {"b", "a"}}});
  options_.memory_bytes = 0;
  restart();
  EXPECT_EQ(cells_read(kByA), 1200);
}

TEST_F(PlanningTest, CuboidsThatWouldLoseRowsOrBreakRulesAreRefused) {
  write_events(1, 1, 100);
  define(", aggregation_groups: [{includes: [a]}], exclude_cuboids: [[b]]", "a, b, c");
  EXPECT_THAT([&] { optimize(); }, fails_with(ErrorCode::kNotFound, "cubit build c"));
  build();
  for (const auto& [keys, text] : {std::pair{Keys{{"a"}}, "base cuboid"},
                                   {{{"a", "b", "c"}, {"b"}}, "exclude_cuboids"},
                                   {{{"a", "a"}}, "twice"},
                                   {{{"z"}}, "no dimension"}}) {
    EXPECT_THAT([&] { optimize({.cuboids = keys}); }, fails_with(ErrorCode::kInvalidArgument, text));
  }
  define(", cuboids: [[a], [b]]", "a, b, c");
  build();
  EXPECT_THAT([&] { optimize({.cuboids = Keys{{"a", "b"}}}); },
              fails_with(ErrorCode::kInvalidArgument, "only the source"));
  ask("SELECT a, b, count(*) FROM events GROUP BY ALL", 1);
  EXPECT_THAT(statistics().warnings, warning("missed", "1 of the 1"));
  EXPECT_THAT(planning().forecast({"c"}, 0, control_).warnings, warning("missed", "[a, b]"));
}

TEST_F(PlanningTest, StatisticsAccountForTheBytesAndMatchTheEstimate) {
  write_events(1, 2);
  define(", aggregation_groups: [{includes: [a, b, c]}]");
  const CubeStatistics estimated = statistics();
  build();
  const CubeStatistics built = statistics();
  ASSERT_TRUE(estimated.estimate && !built.estimate);
  EXPECT_EQ(built.source_rows, 30'000);
  EXPECT_EQ(built.source_bytes, 30'000 * 11 * 4);
  EXPECT_EQ(estimated.source_bytes, built.source_bytes);
  EXPECT_NEAR(static_cast<double>(estimated.bytes) / static_cast<double>(built.bytes), 1, 0.25);
  EXPECT_THAT(built.cuboids,
              Contains(AllOf(Field(&CuboidStatistics::dimensions, ElementsAre("c")),
                             Field(&CuboidStatistics::rows, 5), Field(&CuboidStatistics::shrink, 0.05),
                             Field(&CuboidStatistics::depth, 3))));
  std::uint64_t bytes = built.key_bytes;
  std::ranges::for_each(built.measures, [&](const auto& measure) { bytes += measure.bytes; });
  std::ranges::for_each(built.dictionaries, [&](const auto& dictionary) { bytes += dictionary.bytes; });
  EXPECT_NEAR(static_cast<double>(bytes) / static_cast<double>(built.bytes), 1, 0.03);

  const CubeStatistics edited = planning().estimate(
      {.yaml = "cubes: {x: {model: star, dimensions: [a, b], cuboids: [[a, b], [b]]}}"}, control_);
  EXPECT_THAT(edited.cuboids,
              ElementsAre(Field(&CuboidStatistics::rows, 600), Field(&CuboidStatistics::rows, 30)));
  EXPECT_EQ(engine_->cubes().size(), 1);
}

TEST_F(PlanningTest, EstimatesCountTheCellsOfRowsThatAJoinDoesNotMatch) {
  write_events(1, 1, 120'000);
  files_.execute(fmt::format("COPY (SELECT i::INT AS id, 0::BIGINT AS tier FROM range(100000) t(i)) TO '{}'",
                             folder_.file("buyers.parquet")));
  define(", cuboids: [[e, h]]");
  const auto estimated = static_cast<double>(statistics().cuboids.front().rows);
  build();
  EXPECT_NEAR(estimated / static_cast<double>(statistics().cuboids.front().rows), 1, 0.03);
  ask("SELECT e, count(*) FROM events GROUP BY e", 100);
  EXPECT_THAT(planning().forecast({"c"}, 0, control_).cuboids,
              Contains(AllOf(Field(&CuboidStatistics::dimensions, ElementsAre("e")),
                             Field(&CuboidStatistics::rows, 200))));
}

TEST_F(PlanningTest, WarningsNameTheCauseOfExpansionAndCostlyDerivedColumns) {
  write_events(1, 1, 5000);
  define(", aggregation_groups: [{includes: [a, b, c, d, e, f, g, h]}]");
  build();
  EXPECT_THAT(statistics().warnings, warning("expansion", "those with h"));

  write_events(1, 1, 200'000);
  define(", derived: [tier], cuboids: [[buyer]]", "buyer");
  build();
  EXPECT_THAT(statistics().warnings, warning("derived", "tier has 3 values"));
}

TEST_F(PlanningTest, ACallerWithRulesOnTheCubesTablesLearnsNothing) {
  write_events(1, 1, 100);
  define("", "a, b");
  build();
  const auto caller = [](engine::Role role, const std::string& table) {
    return engine::Caller("ann", {}, false,
                          {{"default", {role, {{.table = table, .row_conditions = {"id = 1"}}}, "rules"}}});
  };
  const engine::Caller restricted = caller(engine::Role::kManagement, "buyers");
  EXPECT_THAT([&] { planning(&restricted).statistics({"c"}, "", control_); },
              fails_with(ErrorCode::kForbidden));
  EXPECT_THAT([&] { planning(&restricted).forecast({"c"}, 0, control_); }, fails_with(ErrorCode::kForbidden));
  EXPECT_THAT([&] { planning(&restricted).estimate({.cube = "c"}, control_); },
              fails_with(ErrorCode::kForbidden));
  EXPECT_THAT([&] { planning(&restricted).autopilot_log({"c"}); }, fails_with(ErrorCode::kForbidden));
  const engine::Caller reader = caller(engine::Role::kQuery, "other");
  EXPECT_EQ(planning(&reader).statistics({"c"}, "", control_).source_rows, 100);
  EXPECT_THAT([&] { planning(&reader).submit({.cube = {"c"}}); }, fails_with(ErrorCode::kForbidden));
}

TEST_F(PlanningTest, TheAutopilotFollowsTheQueriesWithoutFlapping) {
  build_two_days(", aggregation_groups: [{includes: [f]}], autopilot: {budget: 2MB}");
  EXPECT_EQ(fly(), 0);
  ask(kByA, 30);
  ask(kByC, 30);
  ASSERT_EQ(fly(), 1);
  EXPECT_EQ(planning().autopilot_log({"c"}).front().action, "optimize");
  EXPECT_LT(cells_read(kByA), 5000);
  EXPECT_LE(statistics().bytes, 2 << 20);

  // The same queries, in bursts of one kind, are looked at again but change nothing.
  const Keys settled = built_keys();
  for (int burst = 0; burst < 4; ++burst) {
    now_ += kDay;
    ask(burst % 2 == 0 ? kByA : kByC, 40);
    EXPECT_EQ(fly(), 2 + burst);
    EXPECT_EQ(fly(), 2 + burst);
    EXPECT_EQ(built_keys(), settled) << planning().autopilot_log({"c"}).front().reason;
  }

  const std::uint64_t less = statistics().bytes * 9 / 10;
  define(fmt::format(", aggregation_groups: [{{includes: [f]}}], autopilot: {}", less));
  fly();
  EXPECT_THAT(planning().autopilot_log({"c"}).front().reason, HasSubstr("over its budget"));
  EXPECT_LE(statistics().bytes, less);
}

}  // namespace
}  // namespace cubit::test
