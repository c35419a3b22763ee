#include "engine/scheduler/scheduler.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <thread>

#include "catalog/events.hpp"
#include "engine/access/caller.hpp"
#include "engine/core.hpp"
#include "engine/jobs/job_queue.hpp"
#include "engine/jobs/job_run.hpp"
#include "engine/jobs/jobs.hpp"
#include "engine/jobs/queue.hpp"
#include "engine/scheduler/automatic_builds.hpp"
#include "engine/scheduler/staleness.hpp"
#include "engine/scheduler/trigger_clock.hpp"
#include "engine/shop.hpp"

namespace cubit::test {
namespace {

using catalog::Job;
using catalog::JobId;
using catalog::JobKind;
using catalog::JobStatus;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

void wait_until(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!condition()) {
    ASSERT_LT(std::chrono::steady_clock::now(), deadline);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

class QueueTest : public ShopTest {
 protected:
  QueueTest() : ShopTest(kMemoryWithoutWaves) {
    write_days(1, 3);
    apply();
  }

  engine::Home& home() { return engine_->core().home(); }

  JobId submit(JobKind kind, int first, int last, int priority = 0) {
    const TimeRange range{parse_time(date(first)), parse_time(date(last + 1))};
    return queue_.submit({.cube = {"C"}, .kind = kind, .range = range, .priority = priority}, nullptr).id;
  }

  JobStatus status(JobId id) { return queue_.find(id, nullptr).status; }
  std::vector<Job> startable() { return home().catalog().read(engine::startable_jobs); }
  std::vector<catalog::Event> events() { return home().catalog().read(catalog::waiting_events); }

  /// As a scheduler would, but on this thread.
  void run(const Job& job, Control& control) {
    engine::run_job(home(), engine_->core().project(""), job, control);
  }

  void drain(const engine::SchedulerOptions& options = {.niceness = 0}) {
    const engine::Scheduler scheduler(engine_->core(), options);
    wait_until([&] {
      return queue_.count({.statuses = {JobStatus::kPending, JobStatus::kRunning}}, nullptr).empty();
    });
  }

  engine::JobQueue queue_{engine_->core()};
};

TEST_F(QueueTest, JobsWaitAsNewSegmentsUntilASchedulerRunsThemInOrder) {
  for (int day = 1; day <= 3; ++day) {
    queue_.submit({.cube = {"c"}, .range = {kOpenStart, parse_time(date(day + 1))}}, nullptr);
  }
  const JobId merge = queue_.submit({.cube = {"c"}, .kind = JobKind::kMerge}, nullptr).id;
  EXPECT_THAT(segments(), ElementsAre("..01-02 NEW", "01-02..01-03 NEW", "01-03..01-04 NEW"));
  EXPECT_EQ(queue_.find(merge, nullptr).started, 0);
  drain();
  EXPECT_THAT(segments(), ElementsAre("..01-04"));
  EXPECT_EQ(checked_answer(kTotal), "cube: 66");
  EXPECT_THAT(
      queue_.list({}, {}, nullptr),
      testing::Each(testing::AllOf(Field(&Job::status, JobStatus::kFinished), Field(&Job::progress, 100))));
}

TEST_F(QueueTest, PriorityPassesOnlyJobsOfOtherRanges) {
  const JobId first = submit(JobKind::kBuild, 1, 1);
  submit(JobKind::kRefresh, 1, 1, 9);
  const JobId urgent = submit(JobKind::kBuild, 2, 2, 5);
  EXPECT_THAT(startable(), ElementsAre(Field(&Job::id, urgent), Field(&Job::id, first)));
  EXPECT_EQ(submit(JobKind::kBuild, 2, 2), urgent);
}

TEST_F(QueueTest, RefusesAtOnceWhatCannotWork) {
  EXPECT_THAT([&] { submit(JobKind::kBuild, 2, 1); }, fails_with(ErrorCode::kInvalidArgument));
  EXPECT_THAT([&] { submit(JobKind::kMerge, 1, 3); }, fails_with(ErrorCode::kInvalidArgument));
  EXPECT_THAT([&] { submit(JobKind::kRefresh, 1, 3); }, fails_with(ErrorCode::kNotFound));
  EXPECT_THAT([&] { queue_.submit({.cube = {"d"}}, nullptr); }, fails_with(ErrorCode::kNotFound));
  EXPECT_THAT([&] { queue_.submit_automatic_merge({"c"}, nullptr); }, fails_with(ErrorCode::kNotFound));
  EXPECT_THAT(queue_.list({}, {}, nullptr), IsEmpty());
}

TEST_F(QueueTest, APendingJobCanBePausedResumedCancelledAndDropped) {
  const JobId id = submit(JobKind::kBuild, 1, 1);
  const Job seen = startable().at(0);
  EXPECT_EQ(queue_.pause(id, nullptr).status, JobStatus::kPaused);
  EXPECT_THROW(run(seen, control_), engine::Taken);
  EXPECT_THAT([&] { queue_.drop(id, nullptr); }, fails_with(ErrorCode::kConflict));
  EXPECT_EQ(queue_.resume(id, nullptr).status, JobStatus::kPending);
  engine_->cancel_job(id);
  EXPECT_EQ(queue_.cancel(id, nullptr).status, JobStatus::kCancelled);
  EXPECT_THAT(segments(), IsEmpty());
  queue_.drop(id, nullptr);
  EXPECT_THAT([&] { status(id); }, fails_with(ErrorCode::kNotFound));

  const JobId next = submit(JobKind::kBuild, 1, 1);
  engine_->purge_cube({"c"});
  EXPECT_EQ(status(next), JobStatus::kCancelled);
}

TEST_F(QueueTest, AJobThatItsServerStopsGoesBackToTheQueueWithWhatItHasDone) {
  apply({.cube = ", auto_merge: [1d]"});
  const Job job = queue_.submit({.cube = {"c"}}, nullptr);
  AtStep control("Publish", [&] { control.cancel(); }, 2);
  EXPECT_THAT([&] { run(job, control); }, fails_with(ErrorCode::kCancelled));
  EXPECT_EQ(status(job.id), JobStatus::kPending);
  EXPECT_THAT(queue_.find(job.id, nullptr).progress, testing::AllOf(testing::Ge(33), testing::Lt(67)));
  EXPECT_THAT(segments(), ElementsAre("..01-02", "01-02..01-03 NEW", "01-03..01-04 NEW"));
  drain();
  EXPECT_EQ(checked_answer(kTotal), "cube: 66");
}

TEST_F(QueueTest, AJobWhoseProcessKeepsDyingFailsInTheEnd) {
  const JobId id = submit(JobKind::kBuild, 1, 1);
  for (const JobStatus expected : {JobStatus::kPending, JobStatus::kPending, JobStatus::kFailed}) {
    EXPECT_THAT(events(), IsEmpty());
    {
      const engine::JobRun abandoned(home(), startable().at(0), control_);
      EXPECT_EQ(status(id), JobStatus::kRunning);
    }
    EXPECT_EQ(status(id), expected);
  }
  EXPECT_THAT(events(), ElementsAre(Field(&catalog::Event::job, id)));
}

TEST_F(QueueTest, AutomaticMergesFollowThroughTheQueue) {
  write_days(1, 4);
  for (int day = 1; day <= 3; ++day) {
    build_days(day, day);
  }
  apply({.cube = ", auto_merge: [2d]"});
  submit(JobKind::kBuild, 4, 4);
  for (int jobs = 0; jobs < 3; ++jobs) {
    run(startable().at(0), control_);
  }
  EXPECT_THAT(startable(), IsEmpty());
  EXPECT_THAT(segments(), ElementsAre("01-01..01-03", "01-03..01-05"));
}

TEST_F(QueueTest, SeveralSchedulersRunEachJobOnce) {
  write_days(1, 8);
  for (int day = 1; day <= 8; ++day) {
    submit(JobKind::kBuild, day, day);
  }
  {
    const engine::Scheduler other(engine_->core(), {.niceness = 0});
    drain();
  }
  for (JobId id = 1; id <= 8; ++id) {
    EXPECT_THAT(queue_.find(id, nullptr).log,
                ElementsAre(Field(&catalog::JobLogLine::text, HasSubstr("Writing")),
                            Field(&catalog::JobLogLine::text, HasSubstr("Published"))));
  }
  EXPECT_EQ(checked_answer(kTotal), "cube: 396");
}

TEST_F(QueueTest, JobsThatEachNeedMostOfTheMemoryTakeTurns) {
  apply({.cube = ", settings: {memory: 300MB, threads: 1}"});
  for (int day = 1; day <= 3; ++day) {
    submit(JobKind::kBuild, day, day);
  }
  const engine::Scheduler scheduler(engine_->core(),
                                    {.concurrency = 3, .memory_bytes = 500 << 20, .niceness = 0});
  wait_until([&] {
    auto counts = queue_.count({}, nullptr);
    EXPECT_LE(counts[JobStatus::kRunning], 1);
    return counts[JobStatus::kFinished] == 3;
  });
  EXPECT_EQ(engine_->refresh({"c"}, control_).segments_written, 3);
}

TEST_F(QueueTest, CallersNeedTheirRolesAndRulesHideWhatMayQuoteRows) {
  const auto caller = [](engine::Role role, std::vector<engine::TableRules> rules = {}) {
    return engine::Caller("ana", {}, false, {{"shop", {role, std::move(rules)}}});
  };
  const engine::Caller stranger = caller(engine::Role::kNone);
  const engine::Caller reader = caller(engine::Role::kQuery);
  const engine::Caller operating = caller(engine::Role::kOperation);
  const engine::Caller restricted =
      caller(engine::Role::kOperation, {{.table = "shops", .row_conditions = {"id = 1"}}});
  write_shops("77,Oslo,ann\n77,Riga,di\n");
  EXPECT_THAT([&] { queue_.submit({.cube = {"c"}}, &reader); }, fails_with(ErrorCode::kForbidden));
  const JobId id = queue_.submit({.cube = {"c"}}, &restricted).id;
  drain();
  EXPECT_THAT([&] { queue_.resume(id, &reader); }, fails_with(ErrorCode::kForbidden));
  EXPECT_THAT([&] { queue_.find(id, &stranger); }, fails_with(ErrorCode::kNotFound));
  EXPECT_THAT(queue_.list({}, {}, &stranger), IsEmpty());
  EXPECT_THAT(
      queue_.list({.projects = {"SHOP"}}, {}, &operating),
      ElementsAre(testing::AllOf(Field(&Job::error, HasSubstr("77")), Field(&Job::submitter, "ana"))));
  EXPECT_THAT(queue_.find(id, &restricted).log, IsEmpty());
  EXPECT_THAT(queue_.list({}, {}, &restricted).at(0).error, testing::Not(HasSubstr("77")));
  EXPECT_THAT(events().at(0).message,
              testing::AllOf(HasSubstr("duplicate_key"), testing::Not(HasSubstr("77"))));
}

class AutomaticBuildTest : public QueueTest {
 protected:
  /// Moves the clock on, and runs the build that is then due. Returns whether there was one.
  bool builds_after(Duration wait) {
    now_ += wait;
    const auto project = engine_->core().project("");
    builds_.value().submit_if_due(project, project->cube("c"));
    const std::vector<Job> jobs = startable();
    if (!jobs.empty()) {
      try {
        run(jobs.front(), control_);
      } catch (const UserError& error) {
        EXPECT_EQ(error.code(), ErrorCode::kDuplicateKey);
      }
      builds_.value().submit_if_due(project, project->cube("c"));
    }
    return !jobs.empty();
  }

  engine::SchedulerOptions settings_;
  std::optional<engine::AutomaticBuilds> builds_{std::in_place, home(), settings_};
};

TEST_F(AutomaticBuildTest, TimesMissedDuringDowntimeMakeOneBuild) {
  apply({.cube = ", schedule: '0 2 * * *'"});
  EXPECT_FALSE(builds_after(0));
  EXPECT_FALSE(builds_after((2 * kHour) - 1));
  EXPECT_TRUE(builds_after(1));
  EXPECT_FALSE(builds_after(kHour));
  builds_.emplace(home(), settings_);
  EXPECT_TRUE(builds_after(5 * kDay));
  EXPECT_FALSE(builds_after(kHour));
  engine_->set_enabled({"c"}, false);
  EXPECT_FALSE(builds_after(kDay));
}

TEST_F(AutomaticBuildTest, FailuresAreRetriedLessAndLessOftenUntilOneSucceeds) {
  apply({.cube = ", schedule: 1s"});
  write_shops("1,Oslo,ann\n1,Riga,di\n");
  EXPECT_TRUE(builds_after(0));
  for (const int minutes : {1, 2, 4}) {
    EXPECT_FALSE(builds_after((minutes * kMinute) - 1));
    EXPECT_TRUE(builds_after(1));
  }
  write_shops("1,Oslo,ann\n");
  EXPECT_TRUE(builds_after(8 * kMinute));
  EXPECT_TRUE(builds_after(1000));
}

TEST_F(AutomaticBuildTest, ChangedFilesAreBuiltOnceTheyLieStill) {
  apply({.cube = ", schedule: on_change"});
  EXPECT_FALSE(builds_after(0));
  EXPECT_TRUE(builds_after(2000));
  EXPECT_FALSE(builds_after(kDay));
  write_days(4, 4);
  EXPECT_FALSE(builds_after(2000));
  write_shops("1,Bergen,ann\n2,Rome,bo\n");
  EXPECT_FALSE(builds_after(2000));
  EXPECT_TRUE(builds_after(2000));
  EXPECT_EQ(checked_answer(kByCity), "cube: Bergen 10, Rome 100");
}

TEST_F(QueueTest, OnlyRowsThatStayUnbuiltCountAsLongStaleness) {
  const auto check_after = [&](Duration wait) {
    now_ += wait;
    const auto project = engine_->core().project("");
    engine::check_staleness(home(), project, project->cube("c"), kDay, control_);
    return events().size();
  };
  for (int day = 1; day <= 3; ++day) {
    write_days(day + 3, day + 3);
    build_days(day, day + 2);
    EXPECT_EQ(check_after(kDay), 0) << "it is always behind, but keeps up";
  }
  EXPECT_EQ(check_after(kDay - 1), 0);
  EXPECT_EQ(check_after(1), 1);
  EXPECT_EQ(check_after(kDay), 1);
  build();
  EXPECT_EQ(check_after(kDay), 1);
  write_day(1, "1,tea,9\n");
  EXPECT_EQ(check_after(0), 1);
  EXPECT_EQ(check_after(kDay), 2);
}

TEST_F(QueueTest, ATriggerThatKeepsFailingIsReportedOnceAndStillFires) {
  static std::atomic<int> firings;
  firings = 0;
  const engine::Trigger trigger{"probe", [](const engine::Cube&) { return std::optional<Duration>(1); },
                                [](engine::Core&, const std::shared_ptr<const engine::Project>&,
                                   const engine::Cube&, Control& control) {
                                  if (++firings <= 4) {
                                    throw UserError(ErrorCode::kIo, "No.");
                                  }
                                  wait_until([&] { return control.cancelled(); });
                                }};
  const engine::SchedulerOptions options;
  engine::TriggerClock clock(engine_->core(), options, {&trigger, 1});
  const auto project = engine_->core().project("");
  int rounds = 0;
  wait_until([&] {
    clock.fire_if_due(project, project->cube("c"));
    return firings >= 5 && ++rounds == 5;
  });
  clock.stop();
  EXPECT_EQ(firings, 5) << "it overlapped itself";
  EXPECT_THAT(events(), ElementsAre(Field(&catalog::Event::message, HasSubstr("probe"))));
}

}  // namespace
}  // namespace cubit::test
