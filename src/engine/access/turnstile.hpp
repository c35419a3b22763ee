#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "base/error.hpp"

namespace cubit::engine {

/// Bounds how many threads do something costly at once, and how many wait to.
class Turnstile {
 public:
  Turnstile(int at_once, int most_waiting) : free_(at_once), most_(at_once + most_waiting) {}

  /// Returns what `action` does, in its turn. Throws UserError(kBusy) if too many are waiting.
  template <class Action>
  auto pass(Action&& action) {
    if (present_.fetch_add(1) >= most_) {
      --present_;
      throw UserError(ErrorCode::kBusy, "Too many users are signing in at once. Try again in a moment.");
    }
    const Turn turn(*this);
    return action();
  }

 private:
  class Turn {
   public:
    explicit Turn(Turnstile& turnstile) : turnstile_(turnstile) {
      std::unique_lock lock(turnstile_.mutex_);
      turnstile_.freed_.wait(lock, [&] { return turnstile_.free_ > 0; });
      --turnstile_.free_;
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      const std::scoped_lock lock(turnstile_.mutex_);
      ++turnstile_.free_;
      --turnstile_.present_;
      turnstile_.freed_.notify_one();
    }

   private:
    Turnstile& turnstile_;
  };

  std::mutex mutex_;
  std::condition_variable freed_;
  int free_;
  int most_;
  std::atomic<int> present_ = 0;
};

}  // namespace cubit::engine
