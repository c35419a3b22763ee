#pragma once

#include <cstdint>
#include <map>

#include "base/error.hpp"

namespace cubit::source {

/// The fingerprint of one message. Finding another message at its offset shows that the topic is not the one
/// that was read, which offsets alone do not once a new topic of the same name has grown past them.
struct Mark {
  std::int64_t offset = -1;  ///< -1 for none.
  std::uint64_t hash = 0;

  friend bool operator==(const Mark&, const Mark&) = default;
};

/// The offsets of one partition from `start` up to, but not including, `end`.
struct Span {
  std::int64_t start = 0;
  std::int64_t end = 0;
  Mark last;  ///< Of the last message that is known before `end`, even before `start`.

  friend bool operator==(const Span&, const Span&) = default;
};

/// Both are by partition.
using Spans = std::map<std::int32_t, Span>;
using Offsets = std::map<std::int32_t, std::int64_t>;

/// Some offsets hold no message, so there are at most this many.
inline std::int64_t length_of(const Spans& spans) {
  std::int64_t length = 0;
  for (const auto& [partition, span] : spans) {
    length += span.end - span.start;
  }
  return length;
}

/// The topic no longer has messages that it had.
class MessagesGone : public UserError {
 public:
  enum class Cause : std::uint8_t { kRemoved, kReplaced };

  template <class... Args>
  MessagesGone(Cause cause, fmt::format_string<Args...> message, Args&&... args)
      : UserError(ErrorCode::kBadSource, message, std::forward<Args>(args)...), cause_(cause) {}

  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

/// Throws MessagesGone unless a topic whose partitions hold `held` has all of `wanted`. Replacement goes
/// first.
void require_held(const std::string& topic, const Spans& held, const Spans& wanted);

}  // namespace cubit::source
