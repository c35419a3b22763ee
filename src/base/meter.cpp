#include "base/meter.hpp"

#include <new>
#include <utility>

#include "base/allocator.hpp"
#include "base/error.hpp"

namespace cubit {
namespace {

/// A query that needs less than this is not the reason that all of them together need too much.
constexpr std::int64_t kModestBytes = 32 << 20;

constinit thread_local Meter* thread_meter = nullptr;

/// Those of the thread's bytes that a meter knows of, or that were for none.
constinit thread_local std::int64_t counted_bytes = 0;

}  // namespace

Meter::Scope::Scope(Meter* meter) {
  catch_up();
  outer_ = std::exchange(thread_meter, meter);
}

Meter::Scope::~Scope() {
  catch_up();
  thread_meter = outer_;
}

Meter::~Meter() {
  if (whole_ != nullptr) {
    whole_->memory_ -= memory_;
  }
}

Meter* Meter::current() { return thread_meter; }

void Meter::catch_up() {
  const std::int64_t bytes = thread_net_bytes();
  count_memory(bytes - std::exchange(counted_bytes, bytes));
}

void Meter::count_memory(std::int64_t bytes) {
  for (Meter* meter = thread_meter; meter != nullptr; meter = meter->whole_) {
    meter->memory_.fetch_add(bytes, std::memory_order_relaxed);
  }
}

void Meter::before_allocating(std::size_t bytes) {
  Meter* meter = thread_meter;
  if (meter == nullptr) {
    return;
  }
  catch_up();
  const auto passes = [&](const Meter& counted, std::int64_t limit) {
    return std::cmp_greater(bytes, limit - counted.memory_.load(std::memory_order_relaxed));
  };
  const Meter* whole = meter->whole_;
  if (passes(*meter, meter->memory_limit_) ||
      (whole != nullptr && passes(*meter, kModestBytes) && passes(*whole, whole->memory_limit_))) {
    meter->out_of_memory_ = true;
    throw std::bad_alloc();
  }
}

void Meter::count_read(std::uint64_t bytes) {
  if (thread_meter != nullptr) {
    thread_meter->read_ += bytes;
    if (thread_meter->read_too_much()) {
      throw UserError(ErrorCode::kLimitExceeded, "The query has read as much from the source as it may.");
    }
  }
}

}  // namespace cubit
