#include "engine/jobs/job_run.hpp"

#include <algorithm>

namespace cubit::engine {
namespace {

using catalog::JobStatus;
using std::chrono_literals::operator""ms;

constexpr auto kTick = 10ms;
constexpr int kTicksPerLook = 20;
constexpr int kTicksPerSave = 300;

std::vector<catalog::Job> dead_jobs(Home& home, catalog::Reader& reader) {
  std::vector<catalog::Job> jobs = reader.jobs_with_status(JobStatus::kRunning);
  std::erase_if(jobs, [&](const catalog::Job& job) { return home.catalog().leases().is_held(job.id); });
  return jobs;
}

bool is_cancellation(const std::exception& error) {
  const auto* user = dynamic_cast<const UserError*>(&error);
  return user != nullptr && user->code() == ErrorCode::kCancelled;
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
  } else {
    take_over();
  }
  watcher_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

void JobRun::take_over() {
  const auto confirm_resumable = [&](catalog::Reader& reader) {
    const JobStatus status = reader.job_status(id_).value_or(JobStatus::kSuperseded);
    if (status != JobStatus::kPaused && status != JobStatus::kFailed && status != JobStatus::kCancelled) {
      throw UserError(ErrorCode::kConflict,
                      "Job {} is {}. Only one that is paused, failed or cancelled can be run again.", id(),
                      name_of(status));
    }
  };
  // Its last runner may still be winding down.
  while (!lease_.try_acquire(id_)) {
    home_.catalog().read(confirm_resumable);
    caller_.check();
    std::this_thread::sleep_for(kTick);
  }
  home_.catalog().write([&](catalog::Writer& writer) {
    confirm_resumable(writer);
    writer.set_job_status(id_, JobStatus::kRunning, home_.now(), "");
    job_ = writer.job(id_).value();
  });
  saved_steps_ = job_.steps.size();
  saved_lines_ = job_.log.size();
  started_ = true;
  log("Resumed.");
}

void JobRun::watch(const std::stop_token& stop) {
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  for (int tick = 1; !stopped.wait_for(lock, stop, kTick, [&] { return stop.stop_requested(); }); ++tick) {
    if (caller_.cancelled()) {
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
      write_with_progress([](catalog::Writer&) {});
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): if it lasts, the next commit reports it.
  }
}

void JobRun::stop_watching() { watcher_ = {}; }

void JobRun::check() {
  caller_.check();
  Control::check();
}

void JobRun::time_step() {
  if (step_began_) {
    job_.steps.back().microseconds =
        std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - *step_began_).count();
    job_.steps.back().done = step_done_;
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
    writer.put_job_progress(job_, saved_steps_, saved_lines_);
    steps = job_.steps.size() - (step_began_ ? 1 : 0);
    lines = job_.log.size();
  });
  const std::scoped_lock lock(mutex_);
  saved_steps_ = steps;
  saved_lines_ = lines;
}

void JobRun::start(const std::function<void(catalog::Writer&)>& action) {
  if (started_) {
    commit(action);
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

void JobRun::commit(const std::function<void(catalog::Writer&)>& action) {
  check();
  write_with_progress([&](catalog::Writer& writer) {
    if (writer.job_status(id_) != JobStatus::kRunning) {
      cancel();
      Control::check();
    }
    action(writer);
  });
}

void JobRun::finish() {
  stop_watching();
  if (started_) {
    write_with_progress([&](catalog::Writer& writer) {
      writer.remove_claims(id_);
      writer.set_job_status(id_, JobStatus::kFinished, home_.now(), "");
    });
  }
}

JobStatus JobRun::fail(const std::exception& error) {
  stop_watching();
  const bool cancelled = is_cancellation(error);
  JobStatus status = cancelled ? JobStatus::kCancelled : JobStatus::kFailed;
  if (cancelled && !started_) {
    return status;
  }
  const auto record = [&](catalog::Writer& writer) {
    if (const auto stored = writer.job_status(id_); stored != JobStatus::kRunning) {
      status = stored.value_or(JobStatus::kCancelled);
      return;
    }
    writer.set_job_status(id_, status, home_.now(), cancelled ? "" : error.what());
    if (cancelled) {
      writer.remove_claims(id_);
    }
  };
  log(cancelled ? "Stopped." : error.what());
  try {
    if (started_) {
      write_with_progress(record);
    } else {
      start(record);
    }
  } catch (const UserError&) {  // NOLINT(bugprone-empty-catch): once its lease is gone, it counts as failed.
  }
  return status;
}

void notice_dead_jobs(Home& home, catalog::Writer& writer) {
  for (const catalog::Job& job : dead_jobs(home, writer)) {
    writer.set_job_status(job.id, JobStatus::kFailed, home.now(), "Its process ended before it finished.");
  }
}

void notice_dead_jobs(Home& home) {
  if (!home.catalog().read([&](catalog::Reader& reader) { return dead_jobs(home, reader); }).empty()) {
    home.catalog().write([&](catalog::Writer& writer) { notice_dead_jobs(home, writer); });
  }
}

}  // namespace cubit::engine
