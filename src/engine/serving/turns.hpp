#pragma once

#include <condition_variable>
#include <cstddef>
#include <list>
#include <mutex>

#include "base/control.hpp"

namespace cubit::engine {

/// Lets a few heavy queries run at once, in the order in which they came, so that light ones find a core.
class Turns {
 public:
  Turns(std::size_t max_running, std::size_t max_waiting) : free_(max_running), max_waiting_(max_waiting) {}

  /// Waits for a turn. Throws UserError(kBusy) if too many wait, or what `control` throws.
  void take(Control& control);
  void give_back();
  std::size_t waiting();

 private:
  std::mutex mutex_;
  std::size_t free_;
  std::size_t max_waiting_;
  std::list<std::condition_variable> queue_;
};

}  // namespace cubit::engine
