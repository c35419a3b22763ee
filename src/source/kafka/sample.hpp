#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "source/kafka/reading.hpp"
#include "source/kafka/topic.hpp"
#include "source/messages/parser.hpp"

/// Looking at a few messages at a time.
namespace cubit::source {

/// Copies of messages.
class Sample {
 public:
  Sample() = default;
  Sample(Sample&&) = default;
  Sample& operator=(Sample&&) = default;

  void add(Message message);
  std::span<const Message> messages() const { return messages_; }

 private:
  std::vector<Message> messages_;
  std::deque<std::string> bytes_;
};

/// About `count` messages from the ends of the partitions; fewer if they are large.
Sample newest_messages(Client& client, std::size_t count, Control& control);

/// The first `max_rows` rows that the table makes of `messages`, of which those that do not parse give none.
sql::Result rows_of_messages(sql::Database& database, const Topic& topic, const TableRows& tables,
                             std::span<const Message> messages, std::size_t max_rows, Control& control);

/// The messages of `spans` on which the table's SQL fails. It stops at the first past `most`.
Rejections find_failing_messages(sql::Database& database, const Topic& topic, const TableRows& tables,
                                 const Spans& spans, std::size_t most, Control& control);

}  // namespace cubit::source
