#pragma once

#include <cstddef>
#include <functional>

namespace cubit {

/// Runs `task(0)` to `task(count - 1)` on the shared pool and the calling thread, and rethrows the first
/// exception. Calls may nest. One task alone never leaves the calling thread.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task);

/// How many tasks can run at once.
std::size_t thread_count();

}  // namespace cubit
