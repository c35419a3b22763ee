#pragma once

#include <cstdint>
#include <mutex>
#include <unordered_map>

#include "base/control.hpp"
#include "server/pg/wire/messages.hpp"

namespace cubit::pg {

/// Lets one connection cancel the statement of another, whose key it knows. Any thread may use it.
class Cancellations {
 public:
  /// A session's place in the list, for as long as it lives.
  class Entry {
   public:
    explicit Entry(Cancellations& list);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

    const message::CancelRequest& key() const { return key_; }

    /// What a request cancels from now on; null for nothing.
    void aim_at(Control* control);

   private:
    friend class Cancellations;

    Cancellations& list_;
    message::CancelRequest key_;
    std::mutex mutex_;  ///< Guards `control_`.
    Control* control_ = nullptr;
  };

  /// A wrong key does nothing.
  void cancel(const message::CancelRequest& key);

 private:
  std::mutex mutex_;
  std::unordered_map<std::int32_t, Entry*> entries_;
};

}  // namespace cubit::pg
