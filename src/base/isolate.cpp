#include "base/isolate.hpp"

#include <tbb/task_arena.h>

namespace cubit {

void isolate(const std::function<void()>& work) { tbb::this_task_arena::isolate(work); }

}  // namespace cubit
