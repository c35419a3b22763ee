#include "engine/scheduler/dispatcher.hpp"

#include <algorithm>

#include "base/counted.hpp"
#include "base/workers.hpp"
#include "catalog/unreachable.hpp"
#include "engine/jobs/job_run.hpp"
#include "engine/jobs/jobs.hpp"
#include "engine/jobs/queue.hpp"
#include "model/job_settings.hpp"

namespace cubit::engine {
namespace {

std::string title_of(const catalog::Job& job) {
  return fmt::format("Job {} ({} of cube {} in project {})", job.id, name_of(job.kind), job.cube,
                     job.project);
}

/// A frequent schedule would otherwise push all else out of the history.
bool is_worth_remembering(const catalog::Job& job, const JobReport& report) {
  return job.kind != catalog::JobKind::kBuild || job.request != kAutomatic || report.segments_written > 0;
}

}  // namespace

Dispatcher::Dispatcher(Home& home, const SchedulerOptions& options, std::function<void()> on_end)
    : home_(home),
      options_(options),
      on_end_(std::move(on_end)),
      budget_(options.memory_bytes == 0 ? home.memory_bytes() : options.memory_bytes) {}

Dispatcher::~Dispatcher() {
  for (auto& [id, running] : running_) {
    running.control.cancel();
  }
}

void Dispatcher::start_jobs() {
  std::erase_if(running_, [](const auto& entry) { return entry.second.ended.load(); });
  notice_dead_jobs(home_);
  if (running_.size() >= options_.concurrency) {
    return;
  }
  for (const catalog::Job& job : home_.catalog().read(startable_jobs)) {
    // No smaller job passes one that waits for memory, or that one might wait for ever.
    if (running_.size() >= options_.concurrency || (!running_.contains(job.id) && !try_to_start(job))) {
      return;
    }
  }
}

bool Dispatcher::try_to_start(const catalog::Job& job) {
  JobSettings settings;
  try {
    settings = job_settings_of(load_project(home_, job.project)->cube(job.cube).definition);
  } catch (const catalog::Unreachable&) {
    throw;
  } catch (const UserError& error) {
    fail_to_start(job, error);
    return true;
  }
  const std::uint64_t bytes =
      settings.memory_bytes == 0 ? budget_ / options_.concurrency : std::min(settings.memory_bytes, budget_);
  std::uint64_t used = 0;
  for (const auto& [id, running] : running_) {
    used += running.memory_bytes;
  }
  if (used + bytes > budget_) {
    return false;
  }
  Running& running = running_[job.id];
  running.memory_bytes = bytes;
  running.threads = settings.threads == 0 ? options_.threads : settings.threads;
  running.thread = std::jthread([this, job, &running] { run(job, running); });
  return true;
}

void Dispatcher::fail_to_start(const catalog::Job& job, const UserError& error) {
  try {
    Control control;
    JobRun(home_, job, control).fail(error);
  } catch (const Taken&) {  // NOLINT(bugprone-empty-catch): it was cancelled along with its cube.
  }
}

void Dispatcher::run(const catalog::Job& job, Running& running) {
  bool ran = false;
  try {
    Workers::run(running.threads, options_.niceness, [&] {
      EngineOptions own = home_.options();
      own.memory_bytes = running.memory_bytes;
      Home home(std::move(own));
      home.catalog().leases().set_term(options_.lease);
      const JobReport report = run_job(home, load_project(home, job.project), job, running.control);
      ran = true;
      if (is_worth_remembering(job, report)) {
        options_.on_news(
            fmt::format("{} wrote {}.", title_of(job), counted(report.segments_written, "segment")));
      } else {
        home.catalog().write([&](catalog::Writer& writer) { writer.remove_job(job.id); });
      }
    });
  } catch (const Taken&) {  // NOLINT(bugprone-empty-catch): the next round sees what is left.
  } catch (const std::exception& error) {
    options_.on_trouble(fmt::format("{} stopped: {}", title_of(job), error.what()));
  }
  running.ended = true;
  // One that could not even start is not tried again at once.
  if (ran) {
    on_end_();
  }
}

}  // namespace cubit::engine
