#include "base/parallel.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#ifdef CUBIT_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

#include "base/meter.hpp"
#include "base/workers.hpp"

namespace cubit {
namespace {

/// Tells ThreadSanitizer, which cannot see into oneTBB, that tasks come after the start of their loop and
/// before its end. It orders no task against another.
class LoopOrder {
 public:
  LoopOrder() { release(&start_); }
  ~LoopOrder() { acquire(&end_); }

  class Task {
   public:
    explicit Task(LoopOrder& loop) : loop_(loop) { acquire(&loop_.start_); }
    ~Task() { release(&loop_.end_); }

   private:
    LoopOrder& loop_;
  };

 private:
#ifdef CUBIT_THREAD_SANITIZER
  static void acquire(void* mark) { __tsan_acquire(mark); }
  static void release(void* mark) { __tsan_release(mark); }
#else
  static void acquire(void* /*mark*/) {}
  static void release(void* /*mark*/) {}
#endif

  std::size_t start_ = 0;
  std::size_t end_ = 0;
};

}  // namespace

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (count == 1) {
    task(0);
  } else if (count > 1) {
    // In its own context, a failure elsewhere cannot make this loop return with tasks skipped.
    tbb::task_group_context context(tbb::task_group_context::isolated);
    LoopOrder order;
    const auto metered = [&task, &order, meter = Meter::current()](std::size_t index) {
      const LoopOrder::Task ordered(order);
      const Meter::Scope scope(meter);
      task(index);
    };
    tbb::parallel_for(std::size_t{0}, count, metered, tbb::simple_partitioner(), context);
  }
}

std::size_t thread_count() {
  const Workers* workers = Workers::current();
  return workers == nullptr ? tbb::this_task_arena::max_concurrency() : workers->count();
}

}  // namespace cubit
