#pragma once

#include <atomic>
#include <memory>

namespace cubit {

/// A value that is made on first use. Any thread may use it; if several race, one's result is kept.
template <class T>
class Lazy {
 public:
  Lazy() = default;
  Lazy(Lazy&& other) noexcept : value_(other.value_.exchange(nullptr)) {}
  Lazy& operator=(Lazy&& other) noexcept {
    delete value_.exchange(other.value_.exchange(nullptr));
    return *this;
  }
  ~Lazy() { delete value_.load(); }

  template <class Make>
  const T& get(Make&& make) const {
    T* known = value_.load(std::memory_order_acquire);
    if (known == nullptr) [[unlikely]] {
      auto made = std::make_unique<T>(make());
      if (value_.compare_exchange_strong(known, made.get())) {
        known = made.release();
      }
    }
    return *known;
  }

 private:
  mutable std::atomic<T*> value_ = nullptr;
};

}  // namespace cubit
