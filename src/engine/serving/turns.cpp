#include "engine/serving/turns.hpp"

namespace cubit::engine {

void Turns::take(Control& control) {
  std::unique_lock lock(mutex_);
  if (free_ <= queue_.size() && queue_.size() >= max_waiting_) {
    throw UserError(ErrorCode::kBusy,
                    "The server has {} heavy queries waiting, and takes no more. Try again in a moment.",
                    queue_.size());
  }
  const auto place = queue_.emplace(queue_.end());
  const auto is_next = [&] { return free_ > 0 && place == queue_.begin(); };
  const auto leave = [&] {
    queue_.erase(place);
    if (!queue_.empty()) {
      queue_.front().notify_one();
    }
  };
  try {
    while (!place->wait_for(lock, std::chrono::milliseconds(20), is_next)) {
      control.check();
    }
  } catch (...) {
    leave();
    throw;
  }
  --free_;
  leave();
}

void Turns::give_back() {
  const std::scoped_lock lock(mutex_);
  ++free_;
  if (!queue_.empty()) {
    queue_.front().notify_one();
  }
}

std::size_t Turns::waiting() {
  const std::scoped_lock lock(mutex_);
  return queue_.size();
}

}  // namespace cubit::engine
