#include "base/parallel.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include "base/meter.hpp"
#include "base/workers.hpp"

namespace cubit {

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (count == 1) {
    task(0);
  } else if (count > 1) {
    // In its own context, a failure elsewhere cannot make this loop return with tasks skipped.
    tbb::task_group_context context(tbb::task_group_context::isolated);
    const auto metered = [&task, meter = Meter::current()](std::size_t index) {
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
