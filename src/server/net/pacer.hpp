#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>

namespace cubit::net {

/// Starts requests in the order of their arrival, a few at a time. If hundreds of threads ran at once, the
/// kernel would leave some waiting for seconds, and builds would get no processor at all.
/// A request keeps its place only for `patience`, so a slow or stalled one holds up nobody.
/// Any thread may call any method.
class Pacer {
 public:
  using Ticket = std::uint64_t;  ///< Never 0.
  using Clock = std::chrono::steady_clock;

  Pacer(std::size_t places, Clock::duration patience) : places_(places), patience_(patience) {}

  /// Waits for a place.
  Ticket enter();
  void leave(Ticket ticket);

 private:
  struct Holder {
    Ticket ticket = 0;
    Clock::time_point until;
  };

  struct Waiter {
    Ticket ticket = 0;
    bool admitted = false;
    std::condition_variable wake;
  };

  /// Call it with the mutex held.
  void admit_waiters();

  const std::size_t places_;
  const Clock::duration patience_;
  std::mutex mutex_;
  Ticket last_ticket_ = 0;
  std::deque<Holder> holders_;  ///< The earliest first.
  std::deque<Waiter*> waiters_;
};

}  // namespace cubit::net
