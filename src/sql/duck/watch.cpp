#include "sql/duck/watch.hpp"

#include <chrono>
#include <mutex>
#include <thread>
#include <unordered_set>

namespace cubit::sql {

/// One thread serves all watches, as starting one for each takes as long as a small plan does. It ends when
/// it has been idle for a while.
class Watch::Watcher {
 public:
  /// Never destroyed, since its thread may outlast the program's end.
  static Watcher& only() {
    static auto* const kWatcher = new Watcher();
    return *kWatcher;
  }

  void add(const Watch& watch) {
    const std::lock_guard lock(mutex_);
    if (ticks_left_ == 0) {
      std::thread(&Watcher::run, this).detach();
    }
    ticks_left_ = kIdleTicks;
    watches_.insert(&watch);
  }

  void remove(const Watch& watch) {
    const std::lock_guard lock(mutex_);
    watches_.erase(&watch);
  }

 private:
  static constexpr int kIdleTicks = 100;

  void run() {
    for (bool goes_on = true; goes_on;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(4));
      const std::lock_guard lock(mutex_);
      for (const Watch* watch : watches_) {
        if (watch->control_.cancelled()) {
          watch->context_.Interrupt();
        }
      }
      goes_on = !watches_.empty() || --ticks_left_ > 0;
    }
  }

  std::mutex mutex_;
  std::unordered_set<const Watch*> watches_;
  int ticks_left_ = 0;
};

Watch::Watch(duckdb::ClientContext& context, const Control& control) : context_(context), control_(control) {
  Watcher::only().add(*this);
}

Watch::~Watch() { Watcher::only().remove(*this); }

}  // namespace cubit::sql
