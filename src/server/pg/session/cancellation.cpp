#include "server/pg/session/cancellation.hpp"

#include <sodium.h>

namespace cubit::pg {

Cancellations::Entry::Entry(Cancellations& list) : list_(list) {
  key_.secret = static_cast<std::int32_t>(randombytes_random());
  const std::scoped_lock lock(list_.mutex_);
  do {
    key_.process = static_cast<std::int32_t>(randombytes_random() >> 1);
  } while (!list_.entries_.emplace(key_.process, this).second);
}

Cancellations::Entry::~Entry() {
  const std::scoped_lock lock(list_.mutex_);
  list_.entries_.erase(key_.process);
}

void Cancellations::Entry::aim_at(Control* control) {
  const std::scoped_lock lock(mutex_);
  control_ = control;
}

void Cancellations::cancel(const message::CancelRequest& key) {
  const std::scoped_lock list_lock(mutex_);
  const auto found = entries_.find(key.process);
  if (found == entries_.end() || found->second->key_.secret != key.secret) {
    return;
  }
  const std::scoped_lock entry_lock(found->second->mutex_);
  if (Control* control = found->second->control_) {
    control->cancel();
  }
}

}  // namespace cubit::pg
