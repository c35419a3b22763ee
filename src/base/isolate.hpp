#pragma once

#include <functional>

namespace cubit {

/// Runs `work` so that, while it waits in a `parallel_for`, its thread takes up no task from outside it.
/// Work that holds a lock needs this, since such a task might want the same lock.
void isolate(const std::function<void()>& work);

}  // namespace cubit
