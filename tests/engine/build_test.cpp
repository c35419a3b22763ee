#include "engine/shop.hpp"
#include "support/reference_database.hpp"

namespace cubit::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

class BuildTest : public ShopTest {
 protected:
  /// A file that is not split by date. `rows` are lines of "dt,shop,amount".
  void write_flat(const std::string& file, const std::string& rows) {
    folder_.write("sales/" + file, "dt,shop,amount\n" + rows);
  }

  bool was_staged(const engine::JobReport& report) {
    return testing::Value(engine_->job(report.job.value()).steps,
                          Contains(Field(&catalog::JobStep::name, HasSubstr("Split"))));
  }
};

TEST_F(BuildTest, ARangeThatIsBuiltAndFreshIsLeftAlone) {
  build_daily(3);
  EXPECT_FALSE(build_days(2, 2).job);
  EXPECT_FALSE(build_days(1, 3).job);
  EXPECT_FALSE(build().job);
  EXPECT_EQ(engine_->jobs().size(), 3);
}

TEST_F(BuildTest, ARangeBuildsOnlyItsGapsAndGapsAreListed) {
  write_days(1, 6);
  apply();
  build_days(2, 2);
  build_days(5, 5);
  EXPECT_THAT(engine_->segments({"c"}).gaps, ElementsAre("[2024-01-03, 2024-01-05)"));
  EXPECT_EQ(checked_answer(kTotal), "mixed: 231");
  EXPECT_EQ(build_days(1, 5).source_rows, 6);
  EXPECT_THAT(segments(), ElementsAre("01-01..01-02", "01-02..01-03", "01-03..01-05", "01-05..01-06"));
}

TEST_F(BuildTest, ARangeWithOnlyAnEndStartsOpenThenAppends) {
  write_days(1, 3);
  apply();
  for (int day = 2; day <= 4; ++day) {
    engine_->build({.cube = "c", .to = date(day)}, control_);
  }
  EXPECT_THAT(segments(), ElementsAre("..01-02", "01-02..01-03", "01-03..01-04"));
}

TEST_F(BuildTest, ABuildReadsOnlyThePartitionsOfItsRange) {
  write_days(1, 2);
  apply();
  folder_.write("sales/dt=2024-01-03/a.csv", "\x01\x02 not a table \"");
  EXPECT_EQ(build_days(1, 2).source_rows, 4);
}

TEST_F(BuildTest, ARangeWithoutRowsWarnsAndCanBeMerged) {
  build_daily(1);
  EXPECT_THAT(build_days(2, 2).warnings, ElementsAre(HasSubstr("no rows")));
  engine_->merge({"c"}, control_);
  EXPECT_THAT(segments(), ElementsAre("01-01..01-03"));
  EXPECT_EQ(checked_answer(kTotal), "cube: 11");
}

TEST_F(BuildTest, BadRangesAreRefusedAndLeaveNoJob) {
  build_daily(1);
  EXPECT_THAT([&] { build_days(2, 1); }, fails_with(ErrorCode::kInvalidArgument, "empty"));
  EXPECT_THAT([&] { engine_->build({"c", "soon"}, control_); }, fails_with(ErrorCode::kInvalidArgument));
  EXPECT_THAT([&] { engine_->build({"d"}, control_); }, fails_with(ErrorCode::kNotFound, "'c'"));
  EXPECT_EQ(engine_->jobs().size(), 1);
}

TEST_F(BuildTest, WithoutAPartitionThereIsOneSegmentThatNewFilesAreAddedTo) {
  write_days(1, 2);
  apply({.model = ""});
  build();
  write_days(3, 3);
  EXPECT_EQ(checked_answer(kTotal), "mixed: 66");
  EXPECT_EQ(build().source_rows, 2);
  EXPECT_EQ(engine_->segments({"c"}).segments.at(0).name, "FULL_BUILD");
  EXPECT_THAT([&] { build_days(1, 1); }, fails_with(ErrorCode::kInvalidArgument, "partition"));

  remove("sales/dt=2024-01-01");
  write_days(4, 5);
  EXPECT_THAT([&] { build(); }, fails_with(ErrorCode::kNeedsForce))
      << "a rolling window must not lose its oldest day";
}

TEST_F(BuildTest, RowsWithoutATimeGoToASegmentWhoseStartIsOpen) {
  build_daily(2);
  folder_.write("sales/dt=__HIVE_DEFAULT_PARTITION__/a.csv", "shop,item,amount\n1,tea,500\n");
  EXPECT_EQ(checked_answer(kTotal), "mixed: 533");
  build();
  EXPECT_THAT(segments(), ElementsAre("..01-01", "01-01..01-02", "01-02..01-03"));
  EXPECT_EQ(checked_answer(kTotal), "cube: 533");
}

TEST_F(BuildTest, ASourceInWhichNoRowHasATimeWarnsOfTheFormat) {
  write_flat("all.csv", "week one,1,1\n");
  apply({.model = ", partition: {column: dt, format: yyyyMMdd}"});
  EXPECT_THAT(build().warnings, ElementsAre(HasSubstr("format")));
  EXPECT_EQ(checked_answer(kTotal), "cube: 1");
}

TEST_F(BuildTest, ABackfillOfOneFileReadsItOnceAndIsCutByMonth) {
  write_flat("all.csv", "2024-03-05,1,1\n2024-01-20,2,2\n,1,4\n2024-02-11,1,8\n2024-03-31,2,16\n");
  options_.memory_bytes = kMemoryWithoutWaves;
  restart();
  apply();
  const engine::JobReport report = build();
  EXPECT_TRUE(was_staged(report));
  EXPECT_THAT(segments(), ElementsAre("..02-01", "02-01..03-01", "03-01..04-01"));
  EXPECT_EQ(checked_answer(kByCity), "cube: Oslo 13, Rome 18");
  EXPECT_EQ(engine_->verify({"c"}, control_).compared, 3);
  EXPECT_THAT(local_file_system().list(options_.home), testing::Not(Contains(HasSubstr("spill"))));
  EXPECT_FALSE(build().job);
}

TEST_F(BuildTest, ParquetIsStagedOnlyIfItsRowsAreNotInOrderOfTime) {
  options_.memory_bytes = kMemoryWithoutWaves;
  restart();
  for (const bool ordered : {true, false}) {
    ReferenceDatabase().execute(
        fmt::format("COPY (SELECT DATE '2022-01-01' + ({})::INT AS dt, 1 AS shop, 1 AS amount FROM "
                    "range(400000) t(i)) TO '{}'",
                    ordered ? "i // 1000" : "i % 400", folder_.file("sales/all.parquet")));
    apply();
    EXPECT_EQ(was_staged(build()), !ordered);
    EXPECT_EQ(checked_answer(kTotal), "cube: 400000");
  }
}

TEST_F(BuildTest, StrayDatesGetTheirOwnSegmentsAndMoveNoRetention) {
  write_flat("all.csv", "1900-01-01,1,1\n2024-01-05,1,2\n9999-12-30,1,4\n");
  apply({.cube = ", retention: 200y"});
  build();
  EXPECT_THAT(segments(), ElementsAre("..1900-01-02", "01-05..01-06", "9999-12-30..9999-12-31"));
  EXPECT_EQ(checked_answer(kTotal), "cube: 7");
  EXPECT_FALSE(build().job);
}

TEST_F(BuildTest, ALateRowInADailyFileTouchesOnlyItsOwnSegment) {
  write_flat("1.csv", "2024-01-05,1,1\n2024-02-05,1,2\n2024-03-05,1,4\n");
  apply();
  build();
  write_flat("2.csv", "2024-01-06,1,8\n2024-03-06,1,16\n");
  EXPECT_EQ(checked_answer(kTotal), "mixed: 31");
  const engine::JobReport report = build();
  EXPECT_EQ(report.segments_written, 2);
  EXPECT_EQ(report.source_rows, 2);
  EXPECT_EQ(checked_answer(kTotal), "cube: 31");
}

TEST_F(BuildTest, RowsThatACorrectionMovesToAnotherSegmentCountOnce) {
  write_flat("1.csv", "2024-01-01,1,1\n");
  write_flat("2.csv", "2024-01-02,1,2\n");
  apply();
  build_days(1, 1);
  build_days(2, 2);
  write_flat("1.csv", "2024-01-02,1,4\n");
  EXPECT_EQ(checked_answer(kTotal), "mixed: 6");
  build_days(2, 2);
  EXPECT_THAT(checked_answer(kTotal), testing::EndsWith(": 6"));
  engine_->merge({"c"}, control_);
  EXPECT_EQ(checked_answer(kTotal), "source: 6");
  build();
  EXPECT_EQ(checked_answer(kTotal), "cube: 6");
}

TEST_F(BuildTest, ARefreshInsideAMergedSegmentWidensToIt) {
  build_daily(4);
  engine_->merge(days(1, 3), control_);
  EXPECT_EQ(engine_->refresh(days(2, 2), control_).source_rows, 6);
  EXPECT_THAT(segments(), ElementsAre("01-01..01-04", "01-04..01-05"));
  EXPECT_THAT([&] { engine_->refresh(days(9, 9), control_); },
              fails_with(ErrorCode::kNotFound, "cubit build"));
}

TEST_F(BuildTest, AMergeNeedsNoSourceAndCanBeRepeated) {
  build_daily(3);
  remove("sales");
  remove("shops.csv");
  EXPECT_EQ(engine_->merge({"c"}, control_).segments_written, 1);
  EXPECT_FALSE(engine_->merge({"c"}, control_).job);
  EXPECT_EQ(answer(kByCity), "cube: Oslo 6, Rome 60");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(BuildTest, AMergeOverAGapDoesNotHideTheGapsRows) {
  write_days(1, 3);
  apply();
  build_days(1, 1);
  build_days(3, 3);
  EXPECT_THAT(engine_->merge({"c"}, control_).warnings, ElementsAre(HasSubstr("[2024-01-02, 2024-01-03)")));
  EXPECT_EQ(checked_answer(kTotal), "mixed: 66");
  EXPECT_EQ(build().source_rows, 2);
  EXPECT_EQ(checked_answer(kTotal), "cube: 66");
}

TEST_F(BuildTest, NightlyBuildsMergeAlongTheTiers) {
  write_days(1, 1);
  apply({.cube = ", auto_merge: [2d, 4d], volatile: 1d"});
  for (int day = 1; day <= 8; ++day) {
    write_days(day, day);
    EXPECT_EQ(build().source_rows, 2);
  }
  EXPECT_THAT(segments(), ElementsAre("..01-05", "01-05..01-07", "01-07..01-08", "01-08..01-09"));
  EXPECT_EQ(checked_answer(kByCity), "cube: Oslo 36, Rome 360");
  EXPECT_EQ(file_count(), 4);
}

TEST_F(BuildTest, AMergeDoesNotThawFrozenSegments) {
  now_ = parse_time(date(4));
  build_daily(3, {.cube = ", freeze_after: 1d"});
  EXPECT_THAT([&] { engine_->merge({"c"}, control_); }, fails_with(ErrorCode::kNeedsForce, "frozen"));
  EXPECT_THAT(engine_->merge(days(1, 2), control_).warnings, IsEmpty());
}

}  // namespace
}  // namespace cubit::test
