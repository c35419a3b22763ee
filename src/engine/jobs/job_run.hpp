#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "base/control.hpp"
#include "catalog/lease.hpp"
#include "engine/home/home.hpp"

namespace cubit::engine {

/// Another process was first to start a pending job, or it was stopped meanwhile.
class Taken : public UserError {
 public:
  Taken() : UserError(ErrorCode::kConflict, "The job is no longer pending.") {}
};

/// One run of a job, and the Control of its work. It times the steps, keeps the log, passes progress on to
/// the caller's Control, and is cancelled when that is or when any process pauses or cancels the job. The
/// metastore hears of a new job only at `start`, so a command with nothing to do leaves no trace.
class JobRun final : public Control {
 public:
  /// A `job` with an id is resumed or, if it is pending, taken from the queue: that throws Taken if it is no
  /// longer there to take, and the job goes back there if `caller` is cancelled or the metastore is away.
  /// The references must outlive the run.
  JobRun(Home& home, catalog::Job job, Control& caller);

  void check() override;
  void begin_step(std::string_view name, std::uint64_t total, std::string_view unit) override;
  void advance(std::uint64_t done) override;

  /// These go before the names of the steps that follow. Only the caller sees `outlook`.
  void set_subject(std::string subject, std::string outlook);
  void log(std::string line);

  /// Says that `done` of the job's `total` like parts, such as segments, lie behind it, and that the
  /// next steps are for `in_hand` more.
  void set_part(std::size_t done, std::size_t in_hand, std::size_t total);

  /// 0 until it has one.
  catalog::JobId id() const { return id_; }
  bool started() const { return started_; }

  /// Runs `action` in a transaction that also records the job as running.
  void start(const std::function<void(catalog::Writer&)>& action);

  /// Runs `action` in a transaction that also stores the progress, unless the job has been stopped.
  void commit(const std::function<void(catalog::Writer&)>& action);

  void finish();

  /// Records that `error` ended the job, as far as the metastore allows. Returns the status that it is left
  /// in.
  catalog::JobStatus fail(const std::exception& error);

 private:
  using Clock = std::chrono::steady_clock;

  void take_over();
  void write_if_running(const std::function<void(catalog::Writer&)>& action);
  void watch(const std::stop_token& stop);
  void look_at_metastore(bool save);
  void write_with_progress(const std::function<void(catalog::Writer&)>& action);
  void stop_watching();

  /// Brings the current step up to date. Call it with `mutex_` held.
  void time_step();

  Home& home_;
  Control& caller_;
  catalog::Lease lease_;
  std::atomic<catalog::JobId> id_;
  std::atomic<bool> started_ = false;
  std::atomic<std::uint64_t> step_done_ = 0;

  std::mutex mutex_;  ///< Guards the members down to `saved_lines_`.
  catalog::Job job_;
  std::string subject_;
  std::string outlook_;
  std::optional<Clock::time_point> step_began_;
  std::uint64_t step_total_ = 0;
  std::size_t parts_done_ = 0;
  std::size_t parts_in_hand_ = 1;
  std::size_t parts_ = 1;
  std::size_t saved_steps_;
  std::size_t saved_lines_;

  std::jthread watcher_;
};

/// Of the running jobs whose processes have died, puts back those that came from the queue, and fails the
/// rest.
void notice_dead_jobs(Home& home, catalog::Writer& writer);

/// The same, but it writes only if there are any.
void notice_dead_jobs(Home& home);

}  // namespace cubit::engine
