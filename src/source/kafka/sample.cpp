#include "source/kafka/sample.hpp"

#include "source/kafka/fetch.hpp"
#include "source/messages/feeding.hpp"
#include "source/messages/row_writer.hpp"
#include "sql/scan.hpp"

namespace cubit::source {
namespace {

class HeldFeed final : public sql::Feed {
 public:
  HeldFeed(const MessageFormat& format, std::span<const Message> messages)
      : format_(format), messages_(messages) {}

  std::vector<ColumnDefinition> columns(const std::string& /*argument*/) const override {
    return parsed_columns(format_);
  }

  std::vector<sql::FeedPiece> pieces(const sql::FeedRequest& request, sql::FeedRun& /*run*/) const override {
    return {[this, &request] { return std::make_unique<Reader>(*this, request); }};
  }

 private:
  class Reader final : public sql::FeedReader {
   public:
    Reader(const HeldFeed& feed, const sql::FeedRequest& request)
        : request_(request), writer_(feed.format_), rest_(feed.messages_) {}

    std::size_t read(std::vector<Column>& columns) override {
      for (; !rest_.empty() && writer_.rows() < sql::kScanBatchRows; rest_ = rest_.subspan(1)) {
        writer_.write(rest_.front());
      }
      const std::size_t rows = writer_.rows();
      hand_over(writer_.take(), request_, columns);
      return rows;
    }

   private:
    const sql::FeedRequest& request_;
    RowWriter writer_;
    std::span<const Message> rest_;
  };

  const MessageFormat& format_;
  std::span<const Message> messages_;
};

/// Finds the failing messages of a batch by halving it.
struct Bisection {
  /// Why evaluating every column fails, if it does.
  std::optional<std::string> failure_of(std::span<const Message> messages) const {
    const sql::RegisteredFeed feed(std::make_shared<HeldFeed>(topic.format(), messages));
    try {
      database.query(
          fmt::format("SELECT max(hash(*COLUMNS(*))) FROM ({})", topic.rows_of(feed.select(), tables)),
          control);
      return std::nullopt;
    } catch (const UserError& error) {
      if (error.code() != ErrorCode::kEvaluation && error.code() != ErrorCode::kOverflow) {
        throw;
      }
      return error.what();
    }
  }

  void search(std::span<const Message> messages) {
    std::optional<std::string> failure = found.size() > most ? std::nullopt : failure_of(messages);
    if (failure && messages.size() == 1) {
      found[{messages.front().partition, messages.front().offset}] = std::move(*failure);
    } else if (failure) {
      search(messages.first(messages.size() / 2));
      search(messages.subspan(messages.size() / 2));
    }
  }

  sql::Database& database;
  const Topic& topic;
  const TableRows& tables;
  std::size_t most;
  Control& control;
  Rejections found;
};

}  // namespace

void Sample::add(Message message) {
  if (message.bytes != nullptr) {
    message.bytes = bytes_.emplace_back(message.bytes, message.size).data();
  }
  if (message.key != nullptr) {
    message.key = bytes_.emplace_back(message.key, message.key_size).data();
  }
  messages_.push_back(message);
}

Sample newest_messages(Client& client, std::size_t count, Control& control) {
  constexpr std::size_t kMaxBytes = 32 << 20;
  // The last offsets of a partition may all be those of transactions' markers.
  constexpr std::size_t kLeastOfPartition = 16;
  Spans spans = client.held(control);
  for (auto& [partition, span] : spans) {
    span.start = std::max(
        span.start, span.end - static_cast<std::int64_t>(std::max(count / spans.size(), kLeastOfPartition)));
  }
  Sample sample;
  Fetch fetch(client, spans, control);
  std::vector<Fetched> batch;
  for (std::size_t bytes = 0; !fetch.at_end() && bytes < kMaxBytes;) {
    fetch.next(batch, control);
    for (const Fetched& fetched : batch) {
      bytes += fetched.message.size;
      sample.add(fetched.message);
    }
  }
  return sample;
}

sql::Result rows_of_messages(sql::Database& database, const Topic& topic, const TableRows& tables,
                             std::span<const Message> messages, std::size_t max_rows, Control& control) {
  const sql::RegisteredFeed feed(std::make_shared<HeldFeed>(topic.format(), messages));
  return database.query(
      fmt::format("SELECT * FROM ({}) LIMIT {}", topic.rows_of(feed.select(), tables), max_rows), control);
}

Rejections find_failing_messages(sql::Database& database, const Topic& topic, const TableRows& tables,
                                 const Spans& spans, std::size_t most, Control& control) {
  Bisection bisection{database, topic, tables, most, control};
  if (bisection.failure_of({})) {
    return {};
  }
  const std::shared_ptr<Client> client = topic.borrow_client();
  Fetch fetch(*client, spans, control);
  std::vector<Fetched> batch;
  while (!fetch.at_end() && bisection.found.size() <= most) {
    fetch.next(batch, control);
    std::vector<Message> messages;
    std::ranges::transform(batch, std::back_inserter(messages), &Fetched::message);
    bisection.search(messages);
  }
  return std::move(bisection.found);
}

}  // namespace cubit::source
