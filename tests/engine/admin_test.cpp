#include <filesystem>
#include "engine/home/machine.hpp"
#include "engine/shop.hpp"

namespace cubit::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using AdminTest = ShopTest;

TEST_F(AdminTest, ADisabledCubeKeepsItsSegmentsButAnswersNothing) {
  build_daily(2);
  engine_->set_enabled({"c"}, false);
  apply();
  EXPECT_EQ(checked_answer(kTotal), "source: 33");
  EXPECT_THAT(obstacles(kTotal), HasSubstr("disabled"));
  engine_->set_enabled({"C"}, true);
  EXPECT_EQ(checked_answer(kTotal), "cube: 33");
}

TEST_F(AdminTest, ADeletedSegmentIsReadFromTheSourceUntilRebuilt) {
  build_daily(3);
  EXPECT_THAT([&] { engine_->delete_segment({"c"}, "2024"); }, fails_with(ErrorCode::kNotFound));
  engine_->delete_segment({"c"}, "20240102000000_20240103000000");
  EXPECT_EQ(file_count(), 2);
  EXPECT_EQ(checked_answer(kTotal), "mixed: 66");
  EXPECT_EQ(build().source_rows, 2);
}

TEST_F(AdminTest, PurgeKeepsTheDefinitionAndDropDoesNot) {
  build_daily(2);
  engine_->purge_cube({"c"});
  EXPECT_EQ(file_count(), 0);
  EXPECT_EQ(build().source_rows, 4);
  engine_->set_enabled({"c"}, false);
  engine_->drop_cube({"c"});
  EXPECT_EQ(file_count(), 0);
  EXPECT_THAT(engine_->cubes(), IsEmpty());
  EXPECT_EQ(checked_answer(kTotal), "source: 33");
  apply();
  build();
  EXPECT_EQ(checked_answer(kTotal), "cube: 33");
}

TEST_F(AdminTest, ACloneHasTheDefinitionButNoSegments) {
  build_daily(1);
  engine_->clone_cube({"c"}, "d");
  EXPECT_THAT([&] { engine_->clone_cube({"c"}, "D"); }, fails_with(ErrorCode::kConflict));
  EXPECT_THAT(engine_->segments({"d"}).segments, IsEmpty());
  engine_->drop_cube({"c"});
  engine_->build({"d"}, control_);
  EXPECT_EQ(checked_answer(kTotal), "cube: 11");
}

TEST_F(AdminTest, ReplacedFilesGoAfterTheGracePeriodAndOthersFilesStay) {
  options_.grace = std::chrono::hours(1);
  restart();
  build_daily(2);
  folder_.write("home/segments/2024-notes.txt", "mine");
  engine_->merge({"c"}, control_);
  EXPECT_EQ(engine_->clean(), 0);
  now_ += kDay;
  EXPECT_EQ(engine_->clean(), 2);
  EXPECT_EQ(file_count(), 2);
}

TEST_F(AdminTest, VerifyComparesFreshSegmentsAndSaysWhyNotOthers) {
  build_daily(3, {.measures = "SUM(amount), AVG(amount), MIN(item), SUM(amount / 3)"});
  write_day(2, "1,tea,7\n");
  const engine::VerifyReport report = engine_->verify({"c"}, control_);
  EXPECT_EQ(report.segments, 3);
  EXPECT_EQ(report.compared, 2);
  EXPECT_THAT(report.problems, IsEmpty());
  EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("changed")));
}

TEST_F(AdminTest, ARestoredHomeIsAsItWasAtTheBackup) {
  const std::string backup = folder_.file("backup");
  build_daily(2, {.cube = ", freshness: built"});
  engine_->backup(backup, control_);
  EXPECT_THAT([&] { engine_->backup(backup, control_); }, fails_with(ErrorCode::kConflict));
  EXPECT_THAT([&] { engine_->backup(folder_.file("sales"), control_); }, fails_with(ErrorCode::kConflict));
  write_days(3, 3);
  build();

  EXPECT_THAT([&] { engine_->restore(folder_.file("sales"), true, control_); },
              fails_with(ErrorCode::kNotFound));
  EXPECT_THAT([&] { engine_->restore(backup, false, control_); }, fails_with(ErrorCode::kNeedsForce));
  EXPECT_EQ(answer(kTotal), "cube: 66");
  engine_->restore(backup, true, control_);
  EXPECT_EQ(answer(kTotal), "cube: 33");
  EXPECT_EQ(file_count(), 2);
  EXPECT_EQ(engine_->jobs().size(), 2);

  options_.home = folder_.file("second");
  restart();
  engine_->restore(backup, false, control_);
  EXPECT_EQ(build().source_rows, 2);
  EXPECT_EQ(answer(kTotal), "cube: 66");
}

TEST_F(AdminTest, OtherAccountsCannotEnterANewHomeOrBackup) {
  build_daily(1);
  engine_->backup(folder_.file("backup"), control_);
  for (const std::string& path : {options_.home, folder_.file("backup")}) {
    EXPECT_EQ(std::filesystem::status(path).permissions() & std::filesystem::perms::others_all,
              std::filesystem::perms::none);
  }
}

TEST_F(AdminTest, ABackupThatAMergeOvertakesIsStillWhole) {
  build_daily(3);
  AtStep control("Copy", [&] { engine::Engine(options_).merge(days(2, 3), control_); });
  engine_->backup(folder_.file("backup"), control);
  options_.home = folder_.file("backup");
  restart();
  EXPECT_THAT(segments(), ElementsAre("01-01..01-02", "01-02..01-04"));
  EXPECT_EQ(checked_answer(kTotal), "cube: 66");
}

TEST_F(AdminTest, AJobThatRanDuringABackupCanBeRetriedFromIt) {
  write_days(1, 1);
  apply();
  AtStep control("Publish", [&] {
    engine_->backup(folder_.file("backup"), control_);
    EXPECT_THAT([&] { engine_->restore(folder_.file("backup"), true, control_); },
                fails_with(ErrorCode::kConflict, "running"));
  });
  engine_->build({"c"}, control);
  engine_->restore(folder_.file("backup"), true, control_);
  EXPECT_EQ(engine_->job(1).status, catalog::JobStatus::kFailed);
  engine_->resume_job(1, control_);
  EXPECT_EQ(checked_answer(kTotal), "cube: 11");
}

TEST(MachineTest, MoreSegmentsStayOpenWhereTheKernelAllowsMoreMappings) {
  const TemporaryFolder root;
  EXPECT_EQ(engine::read_max_open_segments(root.path()), 20'000);
  root.write("proc/sys/vm/max_map_count", "655300\n");
  EXPECT_EQ(engine::read_max_open_segments(root.path()), 200'000);
}

TEST(MachineTest, MemoryIsBoundByTheLowestControlGroup) {
  const TemporaryFolder root;
  EXPECT_GT(engine::usable_memory(root.path()), 5000);
  root.write("proc/self/cgroup", "0::/pod/box\n");
  root.write("sys/fs/cgroup/pod/box/memory.max", "max\n");
  root.write("sys/fs/cgroup/pod/memory.max", "5000\n");
  EXPECT_EQ(engine::usable_memory(root.path()), 5000);
  root.write("proc/self/cgroup", "5:cpu:/box\n4:memory:/box\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n");
  EXPECT_EQ(engine::usable_memory(root.path()), 3000);
}

}  // namespace
}  // namespace cubit::test
