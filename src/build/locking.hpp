#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

namespace cubit::build {

/// Calls `visit(i)` for each `i` below `count` while holding `*mutex_of(i)`, skipping those for which that is
/// null. Parts that another thread holds are put off until the end, so threads pass each other and do not
/// queue.
template <class MutexOf, class Visit>
void visit_unlocked_first(std::size_t count, MutexOf mutex_of, Visit visit) {
  std::vector<std::size_t> busy;
  for (std::size_t i = 0; i < count; ++i) {
    if (std::mutex* mutex = mutex_of(i)) {
      if (const std::unique_lock lock(*mutex, std::try_to_lock); lock) {
        visit(i);
      } else {
        busy.push_back(i);
      }
    }
  }
  for (const std::size_t i : busy) {
    const std::scoped_lock lock(*mutex_of(i));
    visit(i);
  }
}

}  // namespace cubit::build
