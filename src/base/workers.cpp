#include "base/workers.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <deque>
#include <future>
#include <thread>
#include <utility>

#include "base/parallel.hpp"

namespace cubit {
namespace {

thread_local Workers* current_workers = nullptr;

/// oneTBB's own threads serve every arena in turn, and a thread that was made nicer cannot undo that. So this
/// arena admits none of them: its helpers take tasks while they wait for one that is never run.
class Arena final : public Workers {
 public:
  explicit Arena(std::size_t count) : count_(count), arena_(slots(count), slots(count)) {
    arena_.initialize();
    while (helpers_.size() + 1 < count) {
      Helper& helper = helpers_.emplace_back();
      helper.awaited = helper.group.defer([] {});
      helper.thread = std::jthread([this, &helper] { join([&] { helper.group.wait(); }); });
    }
  }

  std::size_t count() const override { return count_; }

  void join(const std::function<void()>& work) override {
    struct Membership {
      ~Membership() { current_workers = before; }
      Workers* before;
    };
    const Membership membership{std::exchange(current_workers, this)};
    arena_.execute(work);
  }

 private:
  struct Helper {
    tbb::task_group group;
    std::jthread thread;
    tbb::task_handle awaited;  ///< Goes first, which ends the thread's wait.
  };

  /// As many guests as members may be inside.
  static int slots(std::size_t count) { return static_cast<int>(2 * count); }

  std::size_t count_;
  tbb::task_arena arena_;
  std::deque<Helper> helpers_;
};

/// On Linux both settings are the calling thread's own. A system that refuses them costs only speed.
void give_way(int niceness) {
  if (niceness > 0) {
    const sched_param parameters{};
    ::sched_setscheduler(0, SCHED_BATCH, &parameters);
    ::setpriority(PRIO_PROCESS, 0, ::getpriority(PRIO_PROCESS, 0) + niceness);
  }
}

}  // namespace

void Workers::run(std::size_t threads, int niceness, const std::function<void()>& work) {
  const std::size_t count = threads == 0 ? thread_count() : std::min(threads, thread_count());
  std::async(std::launch::async, [&] {
    give_way(niceness);
    Arena(count).join(work);
  }).get();
}

Workers* Workers::current() { return current_workers; }

}  // namespace cubit
