#pragma once

#include <atomic>
#include <memory>
#include <mutex>

namespace cubit::engine {

/// A value that is made on first use, by whichever thread comes first. If making it throws, the next use
/// tries again.
template <class T>
class MadeOnce {
 public:
  /// `make` returns a std::unique_ptr<T>.
  template <class Make>
  T& get(Make&& make) const {
    if (!ready_.load(std::memory_order_acquire)) {
      const std::scoped_lock lock(mutex_);
      if (!value_) {
        value_ = make();
        ready_.store(true, std::memory_order_release);
      }
    }
    return *value_;
  }

  /// Null if it is not made yet.
  T* peek() const { return ready_.load(std::memory_order_acquire) ? value_.get() : nullptr; }

 private:
  mutable std::mutex mutex_;
  mutable std::atomic<bool> ready_ = false;
  mutable std::unique_ptr<T> value_;
};

}  // namespace cubit::engine
