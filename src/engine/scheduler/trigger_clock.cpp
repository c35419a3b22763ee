#include "engine/scheduler/trigger_clock.hpp"

#include "catalog/events.hpp"
#include "engine/core.hpp"
#include "engine/scheduler/periodic.hpp"

namespace cubit::engine {
namespace {

using std::chrono::milliseconds;

constexpr Duration kLongestRest = 60'000;
constexpr int kFailuresWorthTelling = 3;

}  // namespace

void TriggerClock::fire_if_due(const std::shared_ptr<const Project>& project, const Cube& cube) {
  for (const Trigger& trigger : triggers_) {
    const std::optional<Duration> period = trigger.period(cube);
    if (!period) {
      continue;
    }
    Series& series = series_[{trigger.name, cube.key.project, cube.key.cube}];
    if (series.firing.valid() && series.firing.wait_for(milliseconds(0)) != std::future_status::ready) {
      continue;
    }
    const Clock::time_point now = Clock::now();
    const milliseconds length(*period);
    // A period that has been shortened counts at once.
    if (series.failures == 0 && series.next > now + length) {
      series.next = now;
    }
    if (now >= series.next) {
      series.next = (series.next + length > now ? series.next : now) + length;
      series.firing = std::async(std::launch::async, [this, &trigger, project, &cube, &series, length] {
        fire(trigger, project, cube, series, length.count());
      });
    }
  }
}

void TriggerClock::fire(const Trigger& trigger, const std::shared_ptr<const Project>& project,
                        const Cube& cube, Series& series, Duration period) {
  try {
    const Clock::time_point start = Clock::now();
    trigger.fire(core_, project, cube, series.control);
    series.succeeded = start;
    series.failures = 0;
  } catch (const std::exception& error) {
    if (series.control.cancelled()) {
      return;
    }
    series.next = Clock::now() + milliseconds(back_off(period, ++series.failures, kLongestRest));
    const std::string subject = fmt::format("The {} of cube {}", trigger.name, cube.name());
    options_.on_trouble(fmt::format("{} in project {} failed: {}", subject, project->name(), error.what()));
    if (series.failures == kFailuresWorthTelling) {
      const catalog::Event event{"job_failed",
                                 cube.key.project,
                                 cube.key.cube,
                                 fmt::format("{} has failed {} times in a row. The server's log says why.",
                                             subject, series.failures),
                                 0,
                                 core_.home().now()};
      core_.home().catalog().write([&](catalog::Writer& writer) { catalog::add_event(writer, event); });
    }
  }
}

milliseconds TriggerClock::since_success(const Trigger& trigger, const Cube& cube) const {
  const auto found = series_.find({trigger.name, cube.key.project, cube.key.cube});
  return found == series_.end() || !trigger.period(cube)
             ? milliseconds(0)
             : std::chrono::duration_cast<milliseconds>(Clock::now() - found->second.succeeded.load());
}

void TriggerClock::stop() {
  for (auto& [key, series] : series_) {
    series.control.cancel();
  }
  series_.clear();
}

}  // namespace cubit::engine
