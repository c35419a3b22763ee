// Each thing that can happen to a source, on daily segments and on a merged one.

#include "engine/shop.hpp"

namespace cubit::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// Days 1 to 3 are in one merged segment or in three. Day 4 has its own.
class FreshnessTest : public ShopTest, public testing::WithParamInterface<bool> {
 protected:
  static bool merged() { return GetParam(); }

  void build_four_days(const ShopDesign& design = {}) {
    build_daily(4, design);
    if (merged()) {
      engine_->merge(days(1, 3), control_);
    }
    EXPECT_EQ(answer(kByCity), "cube: Oslo 10, Rome 100");
  }

  /// How `segments` shows the one that holds day 2.
  static std::string second_day() { return merged() ? "01-01..01-04" : "01-02..01-03"; }

  /// The first build makes the cube answer `rows` alone, and the second has nothing to do.
  engine::JobReport expect_build_gives(const std::string& rows, bool force = false) {
    engine::JobReport report = build(force);
    EXPECT_EQ(checked_answer(kByCity), "cube: " + rows);
    EXPECT_THAT(report_.warnings, IsEmpty());
    EXPECT_THAT(segments(), Not(Contains(HasSubstr("stale"))));
    EXPECT_FALSE(build().job);
    return report;
  }
};

INSTANTIATE_TEST_SUITE_P(Segments, FreshnessTest, testing::Bool(),
                         [](const auto& info) { return info.param ? "Merged" : "Daily"; });

TEST_P(FreshnessTest, ANewDayIsReadFromTheSourceUntilItIsBuilt) {
  build_four_days();
  write_days(5, 5);
  EXPECT_EQ(checked_answer(kByCity), "mixed: Oslo 15, Rome 150");
  EXPECT_THAT(obstacles(kByCity), HasSubstr("dt=2024-01-05"));
  EXPECT_THAT([&] { answer(kByCity, {.pushdown = false}); }, fails_with(ErrorCode::kNoCube, "dt=2024-01-05"));
  EXPECT_EQ(answer("SELECT sum(amount) FROM sales WHERE dt <= '2024-01-02'", {.pushdown = false}),
            "cube: 33");
  EXPECT_EQ(checked_answer("SELECT sum(amount) FROM sales WHERE dt = '2024-01-05'"), "source: 55");
  EXPECT_EQ(expect_build_gives("Oslo 15, Rome 150").source_rows, 2);
}

TEST_P(FreshnessTest, ALateFileIsAddedToItsSegmentAndNothingIsRedone) {
  build_four_days();
  write_day(2, "3,tea,500\n", "late.csv");
  EXPECT_EQ(checked_answer(kByCity), "mixed: Bern 500, Oslo 10, Rome 100");
  EXPECT_THAT(segments(), Contains(second_day() + " stale"));
  const engine::JobReport report = expect_build_gives("Bern 500, Oslo 10, Rome 100");
  EXPECT_EQ(report.segments_written, 1);
  EXPECT_EQ(report.source_rows, 1);
}

TEST_P(FreshnessTest, AChangedFileHasItsSegmentReadFromTheSourceThenRebuilt) {
  build_four_days();
  write_day(2, "1,tea,7\n2,jam,20\n");  // The same size as before.
  EXPECT_EQ(checked_answer(kByCity), "mixed: Oslo 15, Rome 100");
  EXPECT_THAT(obstacles(kByCity), HasSubstr("dt=2024-01-02/a.csv changed"));
  EXPECT_THAT(segments(), Contains(second_day() + " stale"));
  EXPECT_EQ(expect_build_gives("Oslo 15, Rome 100").source_rows, merged() ? 6 : 2);
}

TEST_P(FreshnessTest, ARemovedFileWarnsAndOnlyForceDiscardsItsRows) {
  build_four_days();
  remove("sales/dt=2024-01-02");
  EXPECT_THAT(checked_answer(kByCity), testing::EndsWith(": Oslo 8, Rome 80"));
  EXPECT_THAT(report_.warnings, ElementsAre(HasSubstr("dt=2024-01-02/a.csv was removed")));

  write_days(5, 5);
  EXPECT_THAT([&] { build(); }, fails_with(ErrorCode::kNeedsForce, "dt=2024-01-02/a.csv"));
  EXPECT_THAT([&] { engine_->refresh(days(2, 2), control_); }, fails_with(ErrorCode::kNeedsForce));
  EXPECT_EQ(engine_->cubes().front().rows, 10) << "the old rows stay, and the new day is built";
  expect_build_gives("Oslo 13, Rome 130", /*force=*/true);
}

TEST_P(FreshnessTest, APartitionRewrittenUnderNewNamesNeedsForceOnlyIfItShrank) {
  build_four_days();
  remove("sales/dt=2024-01-02");
  write_day(2, "1,tea,3\n2,jam,30\n", "b.csv");
  EXPECT_EQ(checked_answer(kByCity), "mixed: Oslo 11, Rome 110");
  expect_build_gives("Oslo 11, Rome 110");

  remove("sales/dt=2024-01-02");
  write_day(2, "1,tea,3\n", "c.csv");
  EXPECT_THAT([&] { build(); }, fails_with(ErrorCode::kNeedsForce));
  expect_build_gives("Oslo 11, Rome 80", /*force=*/true);
}

TEST_P(FreshnessTest, AnUnreachableSourceLeavesTheLastAnswerWithAWarning) {
  build_four_days();
  const Time built = now_;
  now_ += kDay;
  const std::vector<std::string> before = segments();
  for (const std::string name : {"sales", "shops.csv"}) {
    std::filesystem::rename(folder_.file(name), folder_.file("away"));
    EXPECT_EQ(answer(kByCity), "cube: Oslo 10, Rome 100");
    EXPECT_THAT(report_.warnings, ElementsAre(HasSubstr("cannot be reached")));
    EXPECT_EQ(report_.as_of, built);
    EXPECT_THAT([&] { build(/*force=*/true); }, fails_with(ErrorCode::kBadSource));
    EXPECT_EQ(segments(), before);
    std::filesystem::rename(folder_.file("away"), folder_.file(name));
  }
  EXPECT_EQ(answer(kByCity), "cube: Oslo 10, Rome 100");
  EXPECT_EQ(report_.as_of, now_);
}

TEST_P(FreshnessTest, ALookupChangeThatNoSegmentSawStalesNothing) {
  build_four_days();
  write_shops("1,Oslo,new manager\n2,Rome,bo\n3,Basel,cy\n4,Riga,di\n");
  EXPECT_EQ(checked_answer(kByCity), "cube: Oslo 10, Rome 100");
  EXPECT_FALSE(expect_build_gives("Oslo 10, Rome 100").job);
}

TEST_P(FreshnessTest, AChangedLookupRowStalesTheSegmentsThatSawItsKey) {
  build_four_days();
  write_day(2, "3,tea,500\n", "late.csv");
  build();
  write_shops("1,Oslo,ann\n2,Rome,bo\n3,Basel,cy\n");
  EXPECT_EQ(checked_answer(kByCity), "mixed: Basel 500, Oslo 10, Rome 100");
  EXPECT_THAT(segments(), Contains(second_day() + " stale"));
  EXPECT_EQ(expect_build_gives("Basel 500, Oslo 10, Rome 100").segments_written, 1);
}

TEST_P(FreshnessTest, AKeyThatGainsItsRowStalesTheSegmentsThatSawItUnmatched) {
  build_four_days();
  write_day(2, "9,tea,500\n", "late.csv");
  expect_build_gives("Oslo 10, Rome 100, NULL 500");
  write_shops("1,Oslo,ann\n2,Rome,bo\n3,Bern,cy\n9,Riga,di\n");
  EXPECT_EQ(checked_answer(kByCity), "mixed: Oslo 10, Riga 500, Rome 100");
  EXPECT_EQ(expect_build_gives("Oslo 10, Riga 500, Rome 100").segments_written, 1);
}

TEST_P(FreshnessTest, ADuplicateLookupKeyGivesTheRawAnswerAndStopsTheBuild) {
  build_four_days();
  write_shops("1,Oslo,ann\n1,Riga,di\n2,Rome,bo\n");
  EXPECT_EQ(checked_answer(kByCity), "source: Oslo 10, Riga 10, Rome 100");
  EXPECT_THAT([&] { build(); }, fails_with(ErrorCode::kDuplicateKey));
}

TEST_P(FreshnessTest, AJoinAsBuiltKeepsOldValues) {
  build_four_days({.join = ", history: as_built"});
  write_shops("1,Bergen,ann\n2,Rome,bo\n");
  write_days(5, 5);
  EXPECT_EQ(answer(kByCity), "mixed: Bergen 5, Oslo 10, Rome 150");
  EXPECT_EQ(build().source_rows, 2);
  EXPECT_EQ(answer(kByCity), "cube: Bergen 5, Oslo 10, Rome 150");
}

TEST_P(FreshnessTest, AFrozenSegmentIsFinalAndNoFallbackMissesItsRows) {
  now_ = parse_time(date(5));
  build_four_days({.cube = ", freeze_after: 10d"});
  now_ = parse_time(date(14));
  const std::string by_item = "SELECT item, sum(amount) FROM sales WHERE {} GROUP BY item ORDER BY item";
  const auto items_where = [&](const char* filter) {
    return answer(fmt::format(fmt::runtime(by_item), filter));
  };
  write_days(1, 1);
  EXPECT_EQ(items_where("true"), "source: jam 100, tea 10") << "the source still has every row";

  remove("sales/dt=2024-01-02");
  write_day(3, "1,tea,900\n", "late.csv");
  write_shops("1,Bergen,ann\n2,Rome,bo\n");
  EXPECT_EQ(answer(kByCity), "mixed: Bergen 4, Oslo 6, Rome 100");
  EXPECT_EQ(build().segments_written, 1);
  EXPECT_FALSE(engine_->refresh(days(2, 2), control_).job);
  EXPECT_EQ(answer(kByCity), "cube: Bergen 4, Oslo 6, Rome 100");
  EXPECT_THAT(report_.warnings, ElementsAre(HasSubstr("frozen")));

  EXPECT_THAT([&] { items_where("true"); }, fails_with(ErrorCode::kNoCube, "frozen"));
  EXPECT_THAT([&] { answer("SELECT * FROM sales"); }, fails_with(ErrorCode::kNoCube, "frozen"));
  EXPECT_EQ(items_where("dt >= '2024-01-04'"), "source: jam 40, tea 4");
  EXPECT_EQ(answer(kTotal, {.use_cubes = false}), "source: 988");
}

TEST_P(FreshnessTest, RowsBeforeTheStartAreReadFromTheSourceAndNeverBuilt) {
  build_four_days({.cube = ", start: 2024-01-01"});
  write_day(0, "1,tea,500\n");
  EXPECT_FALSE(build().job);
  EXPECT_THAT(build_days(0, 0).warnings, ElementsAre(HasSubstr("before 2024-01-01")));
  EXPECT_EQ(checked_answer(kByCity), "mixed: Oslo 510, Rome 100");
  EXPECT_EQ(checked_answer("SELECT sum(amount) FROM sales WHERE year(dt) = 2024"), "cube: 110");
}

TEST_P(FreshnessTest, RowsThatRetentionDroppedAreReadFromTheSourceAndNeverBuilt) {
  build_four_days({.cube = ", retention: 5d"});
  write_days(5, 8);
  EXPECT_EQ(build().segments_dropped, merged() ? 1 : 3);
  EXPECT_THAT(segments(), ElementsAre("01-04..01-05", "01-05..01-09"));
  EXPECT_EQ(checked_answer(kByCity), "mixed: Oslo 36, Rome 360");
  EXPECT_FALSE(build().job);
}

TEST_P(FreshnessTest, APartitionKeepsItsBuiltAnswerUntilItsMarkerIsBack) {
  const auto marker = [](int day) { return fmt::format("sales/dt={}/_SUCCESS", date(day)); };
  for (int day = 1; day <= 4; ++day) {
    folder_.write(marker(day), "");
  }
  build_four_days();
  remove(marker(2));
  remove("sales/dt=2024-01-02/a.csv");
  write_day(2, "1,tea,3\n", "b.csv");
  EXPECT_EQ(answer(kByCity), "cube: Oslo 10, Rome 100");
  EXPECT_THAT(report_.warnings, ElementsAre(HasSubstr("_SUCCESS")));
  EXPECT_FALSE(build().job);

  write_day(1, "3,tea,500\n", "late.csv");
  EXPECT_EQ(answer(kByCity), "mixed: Bern 500, Oslo 10, Rome 100");

  write_day(2, "2,jam,30\n", "c.csv");
  folder_.write(marker(2), "");
  EXPECT_EQ(checked_answer(kByCity), "mixed: Bern 500, Oslo 11, Rome 110");
  expect_build_gives("Bern 500, Oslo 11, Rome 110");
}

TEST_P(FreshnessTest, ALookupKeepsItsBuiltAnswerUntilItsMarkerIsBack) {
  const auto write_folder = [&](const std::string& rows) {
    folder_.write("shops.csv/a.csv", "id,city,manager\n" + rows);
  };
  const std::string by_manager =
      "SELECT manager, sum(amount) FROM sales LEFT JOIN shops ON shop = shops.id GROUP BY 1 ORDER BY 1";
  write_days(1, 2);
  remove("shops.csv");
  write_folder("1,Oslo,ann\n2,Rome,bo\n");
  folder_.write("shops.csv/_SUCCESS", "");
  apply({.cube = ", derived: [shops.manager]"});
  build();

  remove("shops.csv/_SUCCESS");
  write_folder("1,Riga,cy\n");
  EXPECT_EQ(answer(kByCity), "cube: Oslo 3, Rome 30");
  EXPECT_THAT(report_.warnings, ElementsAre(HasSubstr("_SUCCESS")));
  EXPECT_EQ(answer(by_manager), "cube: ann 3, bo 30");
  EXPECT_THAT([&] { build(); }, fails_with(ErrorCode::kNeedsForce, "_SUCCESS"));

  write_folder("1,Riga,cy\n2,Rome,bo\n");
  folder_.write("shops.csv/_SUCCESS", "");
  EXPECT_THAT(checked_answer(kByCity), HasSubstr("Riga 3, Rome 30"));
  build();

  // Its writer leaves no markers any more.
  remove("shops.csv/_SUCCESS");
  build(/*force=*/true);
  write_folder("1,Bern,cy\n2,Rome,bo\n");
  build();
  EXPECT_EQ(checked_answer(kByCity), "cube: Bern 3, Rome 30");
}

TEST_P(FreshnessTest, HiddenStagingAndEmptyFilesChangeNothing) {
  build_four_days();
  write_day(2, "1,tea,500\n", ".a.csv.tmp");
  write_day(2, "1,tea,500\n", "_temporary/0/a.csv");
  folder_.write("sales/dt=2024-01-02/empty.csv", "");
  EXPECT_EQ(checked_answer(kByCity), "cube: Oslo 10, Rome 100");
  EXPECT_FALSE(build().job);
}

TEST_P(FreshnessTest, FreshnessBuiltAnswersFromSegmentsAlone) {
  build_four_days({.cube = ", freshness: built"});
  const Time built = now_;
  now_ += kDay;
  write_days(5, 5);
  write_day(2, "1,tea,7\n2,jam,20\n");
  write_shops("1,Bergen,ann\n2,Rome,bo\n");
  EXPECT_EQ(answer(kByCity), "cube: Oslo 10, Rome 100");
  EXPECT_EQ(report_.as_of, built);
  EXPECT_THAT(segments(), Contains(second_day() + " stale"));
  expect_build_gives("Bergen 20, Rome 150");
}

TEST_P(FreshnessTest, FreshnessBuiltDoesNotLetAFallbackMissFrozenRows) {
  build_four_days({.cube = ", freshness: built, freeze_after: 10d"});
  remove("sales/dt=2024-01-02");
  EXPECT_THAT([&] { answer("SELECT max(item) FROM sales"); }, fails_with(ErrorCode::kNoCube, "frozen"));
}

using LookupTest = ShopTest;

TEST_F(LookupTest, ALookupThatGainsKeysDoesNotOpenEverySegment) {
  constexpr int kDays = 64;
  for (int day = 1; day <= kDays; ++day) {
    write_day(day, fmt::format("1,tea,1\n{},jam,1\n", 1000 + day));
  }
  apply({.cube = ", auto_merge: [1d]"});
  EXPECT_EQ(build().segments_written, kDays);

  std::string shops = "1,Oslo,ann\n";
  for (int day = kDays + 1; day <= kDays + 6; ++day) {
    write_shops(shops += fmt::format("{},Riga,di\n", day));
    write_day(day, fmt::format("{},tea,1\n", day));
    restart();
    const int maps = disk_.maps();
    EXPECT_EQ(build_days(day, day).segments_written, 1);
    EXPECT_LE(disk_.maps() - maps, 6);
  }
  EXPECT_EQ(file_count(), kDays + 6 + 1);

  engine_->backup(folder_.file("backup"), control_);
  write_shops(shops += "1003,Bern,cy\n");
  EXPECT_EQ(checked_answer(kByCity), "mixed: Bern 1, Oslo 64, Riga 6, NULL 63");
  EXPECT_EQ(build().segments_written, 1);
  write_shops(shops.replace(shops.find("Oslo"), 4, "Bodo"));
  EXPECT_EQ(checked_answer(kByCity), "mixed: Bern 1, Bodo 64, Riga 6, NULL 63");
  engine_->restore(folder_.file("backup"), /*force=*/true, control_);
  EXPECT_EQ(checked_answer(kByCity), "mixed: Bern 1, Bodo 64, Riga 6, NULL 63");
}

TEST_F(LookupTest, AWitnessOfAnotherDefinitionVouchesForNothing) {
  build_daily(2, {.dimensions = "dt, city, manager"});
  apply({.dimensions = "dt, manager"});
  write_days(3, 5);
  for (int day = 3; day <= 5; ++day) {
    build_days(day, day);
  }
  write_shops("1,Bergen,ann\n2,Rome,bo\n");
  build();
  EXPECT_EQ(file_count(), 5 + 1);
  apply({.dimensions = "dt, city, manager"});
  EXPECT_EQ(checked_answer(kByCity), "source: Bergen 15, Rome 150");
}

TEST_F(LookupTest, ADimensionThatComesBackIsComparedAfresh) {
  build_daily(2, {.dimensions = "dt, city, manager"});
  apply({.dimensions = "dt, manager"});
  write_shops("1,Bergen,ann\n2,Rome,bo\n");
  build_days(3, 3);
  apply({.dimensions = "dt, city, manager"});
  EXPECT_THAT(checked_answer(kByCity), testing::EndsWith("Bergen 3, Rome 30"));
}

}  // namespace
}  // namespace cubit::test
