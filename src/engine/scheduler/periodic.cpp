#include "engine/scheduler/periodic.hpp"

#include <utility>

namespace cubit::engine {

Periodic::Periodic(std::chrono::milliseconds pause, std::function<void(Control&)> work, Report report)
    : thread_(
          [this, pause, work = std::move(work), report = std::move(report)] { loop(pause, work, report); }) {}

Periodic::~Periodic() {
  control_.cancel();
  wake();
}

void Periodic::wake() {
  const std::scoped_lock lock(mutex_);
  woken_ = true;
  signal_.notify_one();
}

void Periodic::loop(std::chrono::milliseconds pause, const std::function<void(Control&)>& work,
                    const Report& report) {
  std::string last_failure;
  while (!control_.cancelled()) {
    try {
      work(control_);
      last_failure.clear();
    } catch (const std::exception& error) {
      if (!control_.cancelled() && std::exchange(last_failure, error.what()) != error.what()) {
        report(last_failure);
      }
    }
    std::unique_lock lock(mutex_);
    signal_.wait_for(lock, pause, [&] { return std::exchange(woken_, false); });
  }
}

}  // namespace cubit::engine
