#include "source/kafka/fetch.hpp"

#include "base/hash.hpp"
#include "base/units.hpp"

namespace cubit::source {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kMessagesAtOnce = 512;

/// The library queues 100,000 messages or 64 MB. This is a quarter of either, as a message counts for at
/// least its share.
constexpr std::size_t kBytesBetweenWakings = 16 << 20;
constexpr std::size_t kLeastMessageBytes = kBytesBetweenWakings / 25'000;

constexpr int kWaitMilliseconds = 20;

Message message_of(const rd_kafka_message_t& event) {
  return {.bytes = static_cast<const char*>(event.payload),
          .size = event.len,
          .key = static_cast<const char*>(event.key),
          .key_size = event.key_len,
          .partition = event.partition,
          .offset = event.offset,
          .timestamp = kafka().rd_kafka_message_timestamp(&event, nullptr)};
}

MessagesGone contradicted(const std::string& topic, std::int32_t partition, Mark mark) {
  return {MessagesGone::Cause::kReplaced,
          "Topic {} was created anew or lost its newest messages: offset {} of partition {} no longer holds "
          "the message that it did.",
          topic, mark.offset, partition};
}

}  // namespace

Fetch::Fetch(Client& client, Spans spans, Control& control)
    : client_(client),
      wanted_(std::move(spans)),
      read_(wanted_),
      queue_(kafka().rd_kafka_queue_new(client.handle()), kafka().rd_kafka_queue_destroy) {
  const Spans held = client.held(control);
  require_held(client.topic(), held, wanted_);
  for (const auto& [partition, span] : wanted_) {
    if (span.start == span.end) {
      continue;
    }
    const bool checks_mark = span.last.offset >= held.at(partition).start;
    next_[partition] = checks_mark ? std::min(span.start, span.last.offset) : span.start;
    if (kafka().rd_kafka_consume_start_queue(client.topic_handle(), partition, next_[partition],
                                             queue_.get()) != 0) {
      const char* reason = kafka().rd_kafka_err2str(kafka().rd_kafka_last_error());
      close_all();
      throw client.failure(reason);
    }
    open_.insert(partition);
    if (checks_mark) {
      unconfirmed_.insert(partition);
    }
  }
}

Fetch::~Fetch() { close_all(); }

// In a new topic, that offset may be the end of a transaction, or part of an aborted one.
void Fetch::finish(std::int32_t partition) {
  if (unconfirmed_.contains(partition)) {
    if (!client_.may_be_compacted()) {
      throw contradicted(client_.topic(), partition, wanted_.at(partition).last);
    }
    unconfirmed_.clear();
  }
  close(partition);
}

void Fetch::close(std::int32_t partition) {
  kafka().rd_kafka_consume_stop(client_.topic_handle(), partition);
  open_.erase(partition);
}

void Fetch::close_all() {
  while (!open_.empty()) {
    close(*open_.begin());
  }
}

void Fetch::next(std::vector<Fetched>& messages, Control& control) {
  messages.clear();
  if (taken_bytes_ >= kBytesBetweenWakings) {
    taken_bytes_ = 0;
    client_.wake_fetchers(wanted_);
  }
  const auto deadline = Clock::now() + client_.patience();
  while (!open_.empty() && messages.size() < kMessagesAtOnce) {
    Owned<rd_kafka_message_t> event(
        kafka().rd_kafka_consume_queue(queue_.get(), messages.empty() ? kWaitMilliseconds : 0),
        kafka().rd_kafka_message_destroy);
    if (event) {
      take(std::move(event), messages);
    } else if (!messages.empty()) {
      return;
    }
    if (messages.empty() && !open_.empty()) {
      control.check();
      if (Clock::now() > deadline) {
        throw client_.failure(fmt::format("partition {} gave no message for {}{}", *open_.begin(),
                                          format_duration(client_.patience().count()), last_error_));
      }
    }
  }
}

void Fetch::take(Owned<rd_kafka_message_t> event, std::vector<Fetched>& messages) {
  const std::int32_t partition = event->partition;
  if (event->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
    take_error(*event);
    return;
  }
  if (!open_.contains(partition) || event->offset < next_[partition]) {
    return;
  }
  const Span& wanted = wanted_.at(partition);
  const Message message = message_of(*event);
  next_[partition] = message.offset + 1;
  taken_bytes_ += std::max(message.size, kLeastMessageBytes);
  if (message.offset < wanted.end) {
    const Mark mark{message.offset,
                    hash_text(bytes_of(message), static_cast<std::uint64_t>(message.timestamp))};
    if (mark.offset == wanted.last.offset) {
      if (mark != wanted.last) {
        throw contradicted(client_.topic(), partition, mark);
      }
      unconfirmed_.erase(partition);
    }
    if (message.offset >= wanted.start) {
      read_.at(partition).last = mark;
      messages.push_back({message, std::move(event)});
    }
  }
  if (message.offset + 1 >= wanted.end) {
    finish(partition);
  }
}

void Fetch::take_error(const rd_kafka_message_t& event) {
  switch (event.err) {
    case RD_KAFKA_RESP_ERR__PARTITION_EOF:
      // The last offsets may hold the end of a transaction, or an aborted one.
      if (open_.contains(event.partition) && event.offset >= wanted_.at(event.partition).end) {
        finish(event.partition);
      }
      break;
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
      throw UserError(ErrorCode::kSourceChanged,
                      "Partition {} of topic {} lost messages while it was being read. Try again.",
                      event.partition, client_.topic());
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
      last_error_ = fmt::format(": {}", kafka().rd_kafka_message_errstr(&event));
      break;
    default:
      // After a damaged batch, say, the library would go on with the next.
      throw client_.failure(kafka().rd_kafka_message_errstr(&event));
  }
}

}  // namespace cubit::source
