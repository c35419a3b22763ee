#include "engine/scheduler/scheduler.hpp"

#include <atomic>
#include <list>
#include <map>
#include <optional>

#include "base/workers.hpp"
#include "catalog/lease.hpp"
#include "engine/core.hpp"
#include "engine/home/drafts.hpp"
#include "engine/jobs/queue.hpp"
#include "engine/scheduler/automatic_builds.hpp"
#include "engine/scheduler/dispatcher.hpp"
#include "engine/scheduler/periodic.hpp"
#include "engine/scheduler/projects.hpp"
#include "engine/scheduler/staleness.hpp"
#include "engine/scheduler/trigger_clock.hpp"
#include "engine/scheduler/webhook.hpp"
#include "engine/streams/stream_job.hpp"

namespace cubit::engine {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kQuick{100};
constexpr milliseconds kSteady{250};

}  // namespace

struct Scheduler::Impl {
  Impl(Core& core, SchedulerOptions given)
      : options(std::move(given)), home(core.home().options()), clock(core, options, triggers()) {
    home.catalog().leases().set_term(options.lease);
    core.home().catalog().leases().set_term(options.lease);
    if (!options.webhook.url.empty()) {
      webhook.emplace(home, options);
    }
    start_loops();
  }

  ~Impl() {
    const std::scoped_lock lock(dispatching_mutex);
    dispatching = nullptr;
  }

  void start_loops() {
    keeps_time = lease.try_acquire(timekeeper_lease());
    const std::scoped_lock lock(dispatching_mutex);
    dispatching = &loops.emplace_back(kQuick, [this](Control&) { dispatcher.start_jobs(); }, report);
    loops.emplace_back(kQuick, [this](Control&) { keep_the_time(); }, report);
    as_timekeeper(kSteady, [this](Control&) {
      projects.for_each_cube(
          [&](const auto& project, const Cube& cube) { builds.submit_if_due(project, cube); });
    });
    as_timekeeper(std::max<milliseconds>(home.options().grace, kSteady), [this](Control&) {
      home.forget_unused();
      remove_unused_files(home);
    });
    if (webhook) {
      as_timekeeper(kSteady, [this](Control& control) { webhook.value().deliver(control); });
    }
    if (const milliseconds limit = options.webhook.stale_after; webhook && limit.count() > 0) {
      as_timekeeper(std::clamp<milliseconds>(limit / 10, kSteady, std::chrono::minutes(10)),
                    [this](Control& control) { look_for_staleness(control); });
    }
  }

  void as_timekeeper(milliseconds pause, std::function<void(Control&)> work) {
    loops.emplace_back(
        pause,
        [this, work = std::move(work)](Control& control) {
          if (keeps_time) {
            work(control);
          }
        },
        report);
  }

  /// Becomes the timekeeper if there is none, and then fires the triggers.
  void keep_the_time() {
    if (lease.lost()) {
      keeps_time = false;
      lease.release();
      clock.stop();
    }
    keeps_time = lease.acquired() || lease.try_acquire(timekeeper_lease());
    milliseconds lag{0};
    if (keeps_time) {
      projects.for_each_cube([&](const auto& project, const Cube& cube) {
        clock.fire_if_due(project, cube);
        lag = std::max(lag, clock.since_success(kStreamBuilds, cube));
      });
    }
    *stream_lag = std::chrono::duration<double>(lag).count();
  }

  void look_for_staleness(Control& control) {
    // It may read files, which the SQL engines of `projects` would do at the priority of queries.
    Workers::run(1, options.niceness, [&] {
      Projects(home).for_each_cube([&](const auto& project, const Cube& cube) {
        control.check();
        check_staleness(home, project, cube, options.webhook.stale_after.count(), control);
      });
    });
  }

  /// When the metastore is away, every loop fails in the same way.
  void report_once(const std::string& trouble) {
    const auto now = std::chrono::steady_clock::now();
    const std::scoped_lock lock(trouble_mutex);
    std::erase_if(reported, [&](const auto& one) { return now - one.second > std::chrono::minutes(1); });
    if (reported.try_emplace(trouble, now).second) {
      options.on_trouble(trouble);
    }
  }

  void wake_dispatcher() {
    const std::scoped_lock lock(dispatching_mutex);
    if (dispatching != nullptr) {
      dispatching->wake();
    }
  }

  SchedulerOptions options;
  std::mutex trouble_mutex;
  std::map<std::string, std::chrono::steady_clock::time_point> reported;
  Periodic::Report report = [this](const std::string& trouble) { report_once(trouble); };
  Home home;  ///< Its own connection, so that it keeps no query waiting.
  catalog::Lease lease{home.catalog().leases()};
  std::atomic<bool> keeps_time = false;
  std::shared_ptr<std::atomic<double>> stream_lag = std::make_shared<std::atomic<double>>(0);
  Projects projects{home};
  AutomaticBuilds builds{home, options};
  TriggerClock clock;
  std::optional<Webhook> webhook;
  std::mutex dispatching_mutex;
  Periodic* dispatching = nullptr;
  Dispatcher dispatcher{home, options, [this] { wake_dispatcher(); }};
  std::list<Periodic> loops;  ///< Last, as they use all the rest.
};

Scheduler::Scheduler(Core& core, SchedulerOptions options)
    : impl_(std::make_unique<Impl>(core, std::move(options))) {}

Scheduler::~Scheduler() = default;

std::function<double()> Scheduler::stream_lag_gauge() const {
  return [lag = impl_->stream_lag] { return lag->load(); };
}

}  // namespace cubit::engine
