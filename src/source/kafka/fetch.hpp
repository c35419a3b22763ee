#pragma once

#include <memory>
#include <set>
#include <vector>

#include "source/kafka/client.hpp"
#include "source/messages/parser.hpp"

namespace cubit::source {

/// A message, and the library's hold on its bytes. It must not outlive its client.
struct Fetched {
  Message message;
  Owned<rd_kafka_message_t> owner;
};

/// The committed messages of some spans, each once. All partitions are fetched side by side, by the library's
/// threads. For one thread at a time; `client` must outlive it, and have no other fetch.
class Fetch {
 public:
  /// This and `next` throw MessagesGone if the topic lacks part of `spans`, or contradicts one of their
  /// marks.
  Fetch(Client& client, Spans spans, Control& control);
  Fetch(const Fetch&) = delete;
  Fetch& operator=(const Fetch&) = delete;
  ~Fetch();

  /// Replaces `messages` with some more; with none, at the end.
  void next(std::vector<Fetched>& messages, Control& control);

  bool at_end() const { return open_.empty(); }

  /// With the marks of the last messages so far.
  const Spans& spans() const { return read_; }

 private:
  void take(Owned<rd_kafka_message_t> event, std::vector<Fetched>& messages);
  void take_error(const rd_kafka_message_t& event);
  void finish(std::int32_t partition);
  void close(std::int32_t partition);
  void close_all();

  Client& client_;
  Spans wanted_;
  Spans read_;
  Offsets next_;
  std::set<std::int32_t> open_;
  std::set<std::int32_t> unconfirmed_;  ///< Those that should hold their marked message, until it comes.
  std::size_t taken_bytes_ = 0;         ///< Since the fetchers were woken.
  std::string last_error_;
  Owned<rd_kafka_queue_t> queue_;
};

}  // namespace cubit::source
