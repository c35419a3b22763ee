#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "source/kafka/offsets.hpp"
#include "source/messages/dead_letter.hpp"
#include "sql/feed.hpp"

namespace cubit::source {

class Topic;

/// Reasons, by partition and offset.
using Rejections = std::map<std::pair<std::int32_t, std::int64_t>, std::string>;

/// What came of reading some spans to their end.
struct Tally {
  Spans spans;  ///< With the marks of their last messages.
  std::uint64_t messages = 0;
  std::uint64_t bad_messages = 0;
  std::vector<DeadLetter> dead_letters;  ///< In order; only if they were asked for.
  Time oldest = kOpenEnd;                ///< Of Kafka's timestamps.
  Time newest = kOpenStart;
};

struct ReadingRequest {
  std::optional<Spans> spans;  ///< Without them, all that the topic holds.
  Rejections rejections;       ///< Messages that are bad although they parse.
  bool keeps_dead_letters = false;

  /// Called before a SELECT that has read everything can end, and whenever bad messages add to the tally.
  /// What it throws fails the SELECT.
  std::function<void(const Tally& so_far, bool is_complete)> check;
};

/// Lets SELECTs read a topic's messages, parsed on all threads. `topic` must outlive it, and it those
/// SELECTs.
class Reading {
 public:
  Reading(const Topic& topic, ReadingRequest request);
  ~Reading();

  /// Of the parsed messages: see Topic::rows_of.
  std::string select() const { return registered_.select(); }

  /// Of the last SELECT that read every message; nothing if none has.
  std::optional<Tally> take_tally();

 private:
  class TopicFeed;

  std::shared_ptr<TopicFeed> feed_;
  sql::RegisteredFeed registered_;
};

}  // namespace cubit::source
