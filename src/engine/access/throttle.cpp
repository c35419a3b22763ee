#include "engine/access/throttle.hpp"

#include <algorithm>
#include <chrono>

#include "base/error.hpp"

namespace cubit::engine {
namespace {

constexpr Time kForgottenAfter = 600'000;
constexpr std::size_t kMaxKeys = 50'000;

Time wait_after(int failures) {
  constexpr int kMostDoublings = 16;
  const int doublings = std::min(failures - Throttle::kFreeFailures - 1, kMostDoublings);
  return doublings < 0 ? 0 : std::min(Throttle::kFirstWait << doublings, Throttle::kLongestWait);
}

}  // namespace

bool Throttle::is_waiting(const std::string& key, Time now) const {
  const std::scoped_lock lock(mutex_);
  return time_to_wait(key, now) > 0;
}

void Throttle::check(const std::string& key, Time now) const {
  const std::scoped_lock lock(mutex_);
  refuse_if_waiting(key, now);
}

void Throttle::charge(const std::string& key, Time now) {
  const std::scoped_lock lock(mutex_);
  refuse_if_waiting(key, now);
  make_room();
  Failures& failures = failures_[key];
  failures.count = now - failures.waits_until > kForgottenAfter ? 1 : failures.count + 1;
  failures.waits_until = now + wait_after(failures.count);
}

void Throttle::forgive(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = failures_.find(key); found != failures_.end()) {
    found->second.waits_until -= wait_after(found->second.count);
    if (--found->second.count == 0) {
      failures_.erase(found);
    }
  }
}

Time Throttle::time_to_wait(const std::string& key, Time now) const {
  const auto found = failures_.find(key);
  return found == failures_.end() || found->second.count <= kFreeFailures ? 0
                                                                          : found->second.waits_until - now;
}

void Throttle::refuse_if_waiting(const std::string& key, Time now) const {
  if (const std::chrono::milliseconds wait(time_to_wait(key, now)); wait.count() > 0) {
    throw UserError(ErrorCode::kBusy,
                    "Too many sign-ins as this user have failed from your address. Try again in {} s.",
                    std::chrono::ceil<std::chrono::seconds>(wait).count());
  }
}

/// Forgets the keys with the fewest failures, so that a flood of names frees nobody who is guessing.
void Throttle::make_room() {
  if (failures_.size() < kMaxKeys) {
    return;
  }
  for (int few = 1; failures_.size() > kMaxKeys / 2; few *= 2) {
    std::erase_if(failures_, [&](const auto& entry) { return entry.second.count <= few; });
  }
}

}  // namespace cubit::engine
