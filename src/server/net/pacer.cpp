#include "server/net/pacer.hpp"

namespace cubit::net {

Pacer::Ticket Pacer::enter() {
  std::unique_lock lock(mutex_);
  Waiter waiter{.ticket = ++last_ticket_};
  // The longest that those ahead can keep the places. Sleeping for that long spares waking at each step.
  Clock::duration sleep = patience_ * static_cast<int>(1 + waiters_.size() / places_);
  waiters_.push_back(&waiter);
  for (admit_waiters(); !waiter.admitted; sleep = patience_) {
    if (waiter.wake.wait_for(lock, sleep) == std::cv_status::timeout) {
      admit_waiters();
    }
  }
  return waiter.ticket;
}

void Pacer::leave(Ticket ticket) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(holders_, [&](const Holder& holder) { return holder.ticket == ticket; });
  admit_waiters();
}

void Pacer::admit_waiters() {
  const Clock::time_point now = Clock::now();
  while (!holders_.empty() && holders_.front().until <= now) {
    holders_.pop_front();
  }
  for (; !waiters_.empty() && holders_.size() < places_; waiters_.pop_front()) {
    Waiter& next = *waiters_.front();
    holders_.push_back({next.ticket, now + patience_});
    next.admitted = true;
    next.wake.notify_one();
  }
}

}  // namespace cubit::net
