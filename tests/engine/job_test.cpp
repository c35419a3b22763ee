#include <future>

#include "engine/shop.hpp"

namespace cubit::test {
namespace {

using catalog::JobStatus;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

/// Building the whole cube writes a segment for each of three days, one at a time.
class JobTest : public ShopTest {
 protected:
  JobTest() : ShopTest(kMemoryWithoutWaves) {
    write_days(1, 3);
    apply({.cube = ", auto_merge: [1d]"});
  }

  /// Builds the cube, and calls `action` just before the second segment is published.
  void build_with(const std::function<void()>& action) {
    AtStep control("Publish", action, 2);
    engine_->build({"c"}, control);
  }

  JobStatus status(catalog::JobId id) { return engine_->job(id).status; }

  engine::Engine other_{options_};
};

TEST_F(JobTest, AJobKeepsItsStepsAndLog) {
  const catalog::Job job = other_.job(build().job.value());
  EXPECT_EQ(job.status, JobStatus::kFinished);
  EXPECT_THAT(job.steps, Contains(Field(&catalog::JobStep::name, HasSubstr("Publish"))).Times(3));
  EXPECT_THAT(job.steps, Contains(testing::AllOf(Field(&catalog::JobStep::unit, "rows"),
                                                 Field(&catalog::JobStep::done, 2))));
  EXPECT_THAT(job.log, Contains(Field(&catalog::JobLogLine::text, HasSubstr("Published"))).Times(3));
  EXPECT_THAT([&] { other_.cancel_job(job.id); }, fails_with(ErrorCode::kConflict));
  EXPECT_THAT([&] { other_.resume_job(job.id, control_); }, fails_with(ErrorCode::kConflict));
  EXPECT_THAT([&] { other_.job(99); }, fails_with(ErrorCode::kNotFound));
}

TEST_F(JobTest, ARunningJobShowsItsSegmentsAsNewAndKeepsItsFiles) {
  build_with([&] {
    EXPECT_EQ(status(1), JobStatus::kRunning);
    EXPECT_THAT(segments(), ElementsAre("..01-02", "01-02..01-03 NEW", "01-03..01-04 NEW"));
    EXPECT_EQ(other_.clean(), 0);
  });
  EXPECT_EQ(checked_answer(kTotal), "cube: 66");
}

TEST_F(JobTest, AnInterruptLeavesNothingHalfMade) {
  AtStep control("Publish", [&] { control.cancel(); }, 2);
  EXPECT_THAT([&] { engine_->build({"c"}, control); }, fails_with(ErrorCode::kCancelled));
  EXPECT_EQ(status(1), JobStatus::kCancelled);
  EXPECT_THAT(segments(), ElementsAre("..01-02"));
  EXPECT_EQ(file_count(), 1);
}

TEST_F(JobTest, AJobThatAnotherEngineCancelsPublishesNoMore) {
  EXPECT_THAT([&] { build_with([&] { other_.cancel_job(1); }); }, fails_with(ErrorCode::kCancelled));
  EXPECT_EQ(status(1), JobStatus::kCancelled);
  EXPECT_THAT(segments(), ElementsAre("..01-02"));
}

TEST_F(JobTest, APausedJobResumesWhereItStopped) {
  EXPECT_THAT([&] { build_with([&] { other_.pause_job(1); }); },
              fails_with(ErrorCode::kCancelled, "job resume 1"));
  EXPECT_EQ(status(1), JobStatus::kPaused);
  const engine::JobReport report = other_.resume_job(1, control_);
  EXPECT_EQ(report.job, 1);
  EXPECT_EQ(report.segments_written, 2);
  EXPECT_EQ(status(1), JobStatus::kFinished);
  EXPECT_EQ(checked_answer(kTotal), "cube: 66");
}

TEST_F(JobTest, AResumedRefreshSkipsWhatItHasDone) {
  build();
  AtStep control("Publish", [&] { other_.pause_job(2); }, 3);
  EXPECT_THAT([&] { engine_->refresh({"c"}, control); }, fails_with(ErrorCode::kCancelled));
  EXPECT_EQ(engine_->resume_job(2, control_).segments_written, 1);
}

TEST_F(JobTest, ASourceFileReplacedDuringTheBuildFailsItAndARetryFinishes) {
  EXPECT_THAT([&] { build_with([&] { write_day(2, "1,tea,500\n"); }); },
              fails_with(ErrorCode::kSourceChanged, "dt=2024-01-02"));
  EXPECT_EQ(status(1), JobStatus::kFailed);
  EXPECT_THAT(segments(), ElementsAre("..01-02", "01-02..01-03 ERROR", "01-03..01-04 ERROR"));
  EXPECT_EQ(checked_answer(kTotal), "mixed: 544");
  engine_->resume_job(1, control_);
  EXPECT_EQ(checked_answer(kTotal), "cube: 544");
}

TEST_F(JobTest, ALookupReplacedDuringTheBuildLeavesItsSegmentsStale) {
  build_with([&] { write_shops("1,Bergen,ann\n2,Rome,bo\n"); });
  EXPECT_EQ(checked_answer(kByCity), "source: Bergen 6, Rome 60");
}

TEST_F(JobTest, ANewJobSupersedesAFailedOne) {
  write_shops("1,Oslo,ann\n1,Riga,di\n");
  EXPECT_THAT([&] { build(); }, fails_with(ErrorCode::kDuplicateKey));
  EXPECT_THAT(engine_->job(1).error, HasSubstr("shops"));
  write_shops("1,Oslo,ann\n");
  build_days(2, 2);
  EXPECT_EQ(status(1), JobStatus::kFailed) << "it still has other days to its name";
  build();
  EXPECT_EQ(status(1), JobStatus::kSuperseded);
  EXPECT_THAT(segments(), ElementsAre("..01-02", "01-02..01-03", "01-03..01-04"));
}

TEST_F(JobTest, JobsOnDisjointRangesRunAtOnce) {
  AtStep control("Publish", [&] { EXPECT_EQ(other_.build(days(2, 3), control_).segments_written, 1); });
  EXPECT_EQ(engine_->build(days(1, 1), control).segments_written, 1);
  EXPECT_EQ(checked_answer(kTotal), "cube: 66");
}

TEST_F(JobTest, AJobWaitsForOneThatHasItsRangeAndThenFindsItBuilt) {
  std::promise<void> waiting;
  AtStep waiter("Wait for job 1", [&] { waiting.set_value(); });
  std::future<engine::JobReport> second;
  build_with([&] {
    second = std::async(std::launch::async, [&] { return other_.build({"c"}, waiter); });
    waiting.get_future().wait();
  });
  EXPECT_FALSE(second.get().job);
}

TEST_F(JobTest, AJobPublishesNothingOnceItsCubeIsRedefined) {
  const auto redefine = [&] {
    apply({.model = ", partition: {column: dt}, filter: amount > 5"}, /*force=*/true);
  };
  EXPECT_THAT([&] { build_with(redefine); }, fails_with(ErrorCode::kConflict));
  EXPECT_THAT(segments(), ElementsAre());
}

TEST_F(JobTest, AMergePublishesNothingOnceOneOfItsSegmentsIsDeleted) {
  build();
  AtStep control("Publish", [&] { other_.delete_segment({"c"}, "20240102000000_20240103000000"); });
  EXPECT_THAT([&] { engine_->merge({"c"}, control); }, fails_with(ErrorCode::kConflict));
  EXPECT_EQ(engine_->cubes().front().rows, 4);
}

}  // namespace
}  // namespace cubit::test
