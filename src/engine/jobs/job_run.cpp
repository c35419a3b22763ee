#include "engine/jobs/job_run.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/pause.hpp"
#include "catalog/events.hpp"
#include "catalog/unreachable.hpp"
#include "engine/home/machine.hpp"
#include "engine/jobs/queue.hpp"

namespace cubit::engine {
namespace {

using catalog::JobStatus;
using std::chrono_literals::operator""ms;

constexpr auto kTick = 10ms;
constexpr int kTicksPerLook = 20;
constexpr int kTicksPerSave = 80;

// A job that kills its process, as by exhausting memory, must not take down every node in turn.
constexpr int kMaxInterruptions = 3;

std::vector<catalog::Job> dead_jobs(Home& home, catalog::Reader& reader) {
  std::vector<catalog::Job> jobs = reader.jobs_with_status(JobStatus::kRunning);
  std::erase_if(jobs, [&](const catalog::Job& job) { return home.catalog().leases().is_held(job.id); });
  return jobs;
}

std::optional<ErrorCode> code_of(const std::exception& error) {
  const auto* user = dynamic_cast<const UserError*>(&error);
  return user == nullptr ? std::nullopt : std::optional(user->code());
}

std::string this_node() { return fmt::format("{}:{}", host_name(), ::getpid()); }

/// Roughly how much of a segment's work is done. Its rows are read first, and then its cuboids written.
double share_done(const catalog::JobStep& step, std::uint64_t total) {
  if (total == 0) {
    return 0;
  }
  const double share = std::min(1.0, static_cast<double>(step.done) / static_cast<double>(total));
  if (step.unit == "cuboids") {
    return 0.5 + (0.45 * share);
  }
  return step.unit == "rows" ? 0.5 * share : 0;
}

/// The error's text stays out of it, as that may quote rows.
void announce_failure(const Home& home, catalog::Writer& writer, const catalog::Job& job,
                      std::string_view cause) {
  // The trigger that runs it will try again within moments, and tells if that does not help.
  if (job.routine && !job.queued) {
    return;
  }
  catalog::add_event(writer, {"job_failed", job.project, job.cube,
                              fmt::format("Job {0} ({1} of cube {2}) failed: {3}. See 'cubit job show {0}'.",
                                          job.id, name_of(job.kind), job.cube, cause),
                              job.id, home.now()});
}

}  // namespace

JobRun::JobRun(Home& home, catalog::Job job, Control& caller)
    : home_(home),
      caller_(caller),
      lease_(home.catalog().leases()),
      id_(job.id),
      job_(std::move(job)),
      saved_steps_(job_.steps.size()),
      saved_lines_(job_.log.size()) {
  if (id_ == 0) {
    job_.submitted = job_.changed = job_.started = home.now();
    job_.node = this_node();
  } else {
    take_over();
  }
  watcher_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

void JobRun::take_over() {
  const bool from_queue = job_.status == JobStatus::kPending;
  const auto confirm = [&](catalog::Reader& reader) {
    if (!from_queue) {
      require_resumable(id_, reader.job_status(id_).value_or(JobStatus::kSuperseded));
    } else if (std::ranges::count(startable_jobs(reader), id(), &catalog::Job::id) == 0) {
      throw Taken();
    }
  };
  // Its last runner may still be winding down.
  while (!lease_.try_acquire(id_)) {
    if (from_queue) {
      throw Taken();
    }
    home_.catalog().read(confirm);
    caller_.check();
    std::this_thread::sleep_for(kTick);
  }
  bool ran_before = false;
  home_.catalog().write([&](catalog::Writer& writer) {
    confirm(writer);
    job_ = existing_job(writer, id_);
    ran_before = job_.started != 0;
    job_.queued = from_queue;
    job_.node = this_node();
    job_.started = ran_before ? job_.started : home_.now();
    writer.update_job(job_);
    writer.set_job_status(id_, JobStatus::kRunning, home_.now(), "");
  });
  saved_steps_ = job_.steps.size();
  saved_lines_ = job_.log.size();
  started_ = true;
  if (ran_before) {
    log("Resumed.");
  }
}

void JobRun::watch(const std::stop_token& stop) {
  for (int tick = 1; pause_for(stop, kTick); ++tick) {
    if (caller_.cancelled() || (started_ && lease_.lost())) {
      cancel();
    } else if (started_ && tick % kTicksPerLook == 0) {
      look_at_metastore(tick % kTicksPerSave == 0);
    }
  }
}

void JobRun::look_at_metastore(bool save) {
  try {
    if (home_.catalog().read([&](catalog::Reader& reader) { return reader.job_status(id_); }) !=
        JobStatus::kRunning) {
      cancel();
    } else if (save) {
      write_if_running([](catalog::Writer&) {});
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): if it lasts, the next commit reports it.
  }
}

void JobRun::stop_watching() { watcher_ = {}; }

void JobRun::check() {
  caller_.check();
  if (cancelled() && started_ && lease_.lost()) {
    throw catalog::lease_lost();
  }
  Control::check();
}

void JobRun::time_step() {
  if (step_began_) {
    job_.steps.back().microseconds =
        std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - *step_began_).count();
    job_.steps.back().done = step_done_;
    const double parts = static_cast<double>(parts_done_) +
                         static_cast<double>(parts_in_hand_) * share_done(job_.steps.back(), step_total_);
    job_.progress = std::max(job_.progress, static_cast<int>(100 * parts / static_cast<double>(parts_)));
  }
}

void JobRun::begin_step(std::string_view name, std::uint64_t total, std::string_view unit) {
  std::string full_name;
  {
    const std::scoped_lock lock(mutex_);
    time_step();
    full_name = outlook_ + subject_ + std::string(name);
    job_.steps.push_back({.name = subject_ + std::string(name), .unit = std::string(unit)});
    step_began_ = Clock::now();
    step_done_ = 0;
    step_total_ = total;
  }
  caller_.begin_step(full_name, total, unit);
}

void JobRun::advance(std::uint64_t done) {
  step_done_.fetch_add(done, std::memory_order_relaxed);
  caller_.advance(done);
}

void JobRun::set_subject(std::string subject, std::string outlook) {
  const std::scoped_lock lock(mutex_);
  subject_ = std::move(subject);
  outlook_ = std::move(outlook);
}

void JobRun::set_part(std::size_t done, std::size_t in_hand, std::size_t total) {
  const std::scoped_lock lock(mutex_);
  time_step();
  step_total_ = 0;
  parts_done_ = done;
  parts_in_hand_ = in_hand;
  parts_ = std::max<std::size_t>(total, 1);
}

void JobRun::log(std::string line) {
  const std::scoped_lock lock(mutex_);
  job_.log.push_back({home_.now(), std::move(line)});
}

void JobRun::write_with_progress(const std::function<void(catalog::Writer&)>& action) {
  std::size_t steps = 0;
  std::size_t lines = 0;
  home_.catalog().write([&](catalog::Writer& writer) {
    action(writer);
    const std::scoped_lock lock(mutex_);
    time_step();
    job_.id = id_;
    // A job that was cancelled may have been dropped since.
    if (writer.job_status(id_)) {
      writer.put_job_progress(job_, saved_steps_, saved_lines_);
    }
    steps = job_.steps.size() - (step_began_ ? 1 : 0);
    lines = job_.log.size();
  });
  const std::scoped_lock lock(mutex_);
  saved_steps_ = steps;
  saved_lines_ = lines;
}

void JobRun::start(const std::function<void(catalog::Writer&)>& action) {
  if (started_) {
    write_if_running(action);
    return;
  }
  try {
    write_with_progress([&](catalog::Writer& writer) {
      id_ = writer.add_job(job_, [&](catalog::JobId id) { return lease_.try_acquire(id); });
      action(writer);
    });
  } catch (...) {
    id_ = 0;
    lease_.release();
    throw;
  }
  started_ = true;
}

void JobRun::write_if_running(const std::function<void(catalog::Writer&)>& action) {
  check();
  write_with_progress([&](catalog::Writer& writer) {
    if (writer.job_status(id_) != JobStatus::kRunning) {
      cancel();
      Control::check();
    }
    action(writer);
  });
}

void JobRun::commit(const std::function<void(catalog::Writer&)>& action) {
  write_if_running([&](catalog::Writer& writer) {
    action(writer);
    const std::scoped_lock lock(mutex_);
    job_.interruptions = 0;
  });
}

void JobRun::finish() {
  stop_watching();
  if (started_) {
    job_.progress = 100;
    write_with_progress([&](catalog::Writer& writer) {
      writer.remove_claims(id_);
      writer.set_job_status(id_, JobStatus::kFinished, home_.now(), "");
    });
  }
}

JobStatus JobRun::fail(const std::exception& error) {
  stop_watching();
  const std::optional<ErrorCode> code = code_of(error);
  const bool cancelled = code == ErrorCode::kCancelled;
  JobStatus status = cancelled ? JobStatus::kCancelled : JobStatus::kFailed;
  if (cancelled && !started_) {
    return status;
  }
  if (job_.queued && (cancelled || dynamic_cast<const catalog::Unreachable*>(&error) != nullptr)) {
    status = JobStatus::kPending;
  }
  const auto record = [&](catalog::Writer& writer) {
    if (const auto stored = writer.job_status(id_); stored != JobStatus::kRunning) {
      status = stored.value_or(JobStatus::kCancelled);
      return;
    }
    writer.set_job_status(id_, status, home_.now(), status == JobStatus::kFailed ? error.what() : "");
    if (status == JobStatus::kCancelled) {
      writer.remove_claims(id_);
    } else if (status == JobStatus::kFailed) {
      job_.id = id_;
      announce_failure(home_, writer, job_, code ? name_of(*code) : "internal");
    }
  };
  log(cancelled ? "Stopped." : error.what());
  try {
    if (started_) {
      write_with_progress(record);
    } else {
      start(record);
    }
  } catch (const UserError&) {  // NOLINT(bugprone-empty-catch): once its lease is gone, it counts as dead.
  }
  return status;
}

void notice_dead_jobs(Home& home, catalog::Writer& writer) {
  for (catalog::Job& job : dead_jobs(home, writer)) {
    ++job.interruptions;
    writer.update_job(job);
    if (job.queued && job.interruptions < kMaxInterruptions) {
      writer.set_job_status(job.id, JobStatus::kPending, home.now(), "");
      writer.add_job_log_line(
          job.id,
          {home.now(), fmt::format("Its process, {}, ended or stalled. It is back in the queue.", job.node)});
      continue;
    }
    writer.set_job_status(job.id, JobStatus::kFailed, home.now(),
                          job.queued
                              ? fmt::format("Its process ended {} times in a row while it ran. If memory ran "
                                            "out, lower the budget of jobs; then resume it.",
                                            job.interruptions)
                              : "Its process ended before it finished.");
    announce_failure(home, writer, job, "its process ended");
  }
}

void notice_dead_jobs(Home& home) {
  if (!home.catalog().read([&](catalog::Reader& reader) { return dead_jobs(home, reader); }).empty()) {
    home.catalog().write([&](catalog::Writer& writer) { notice_dead_jobs(home, writer); });
  }
}

}  // namespace cubit::engine
