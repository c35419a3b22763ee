#pragma once

#include <cstddef>
#include <functional>

namespace cubit {

/// Threads apart from the shared pool, on which one piece of work runs all its `parallel_for`s.
class Workers {
 public:
  /// Runs `work` on new threads, and returns or throws as it does. `threads` of 0 is one for each core.
  /// They, and all threads that they start, are nicer by `niceness`, so the system runs others first.
  static void run(std::size_t threads, int niceness, const std::function<void()>& work);

  /// Those that the calling thread is one of; null if it uses the shared pool.
  static Workers* current();

  virtual ~Workers() = default;
  virtual std::size_t count() const = 0;

  /// Makes the calling thread, such as a library's, one of them for as long as `work` takes.
  virtual void join(const std::function<void()>& work) = 0;
};

}  // namespace cubit
