#include "source/kafka/reading.hpp"

#include <algorithm>
#include <mutex>

#include "base/meter.hpp"
#include "source/kafka/fetch.hpp"
#include "source/kafka/topic.hpp"
#include "source/messages/feeding.hpp"
#include "source/messages/row_writer.hpp"
#include "sql/scan.hpp"

namespace cubit::source {
namespace {

/// Past this, a dead letter keeps only the start of its message.
constexpr std::size_t kMaxDeadLetterBytes = 64 << 20;
constexpr std::size_t kExcerptBytes = 64;

/// One pass over the spans. Its readers take messages in turns, and parse them side by side, so that even one
/// partition keeps every thread busy.
class Pass {
 public:
  Pass(const Topic& topic, const ReadingRequest& request, std::function<void(Tally)> finish, Control& control)
      : request_(request),
        finish_(std::move(finish)),
        client_(topic.borrow_client()),
        fetch_(*client_, request.spans ? *request.spans : client_->held(control), control) {}

  /// Replaces `messages`, which have all been parsed, with the next.
  void exchange(std::vector<Fetched>& messages, Control& control) {
    const std::size_t parsed = messages.size();
    messages.clear();
    const std::scoped_lock lock(mutex_);
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    try {
      unparsed_ -= parsed;
      fetch_.next(messages, control);
      count(messages);
      if (fetch_.at_end() && unparsed_ == 0 && finish_) {
        complete();
      }
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

  void reject(const Message& message, std::string reason) {
    const std::scoped_lock lock(mutex_);
    ++tally_.bad_messages;
    if (request_.keeps_dead_letters) {
      DeadLetter letter{message.partition, message.offset, message.timestamp, std::move(reason)};
      keep_message(letter, bytes_of(message),
                   kept_bytes_ < kMaxDeadLetterBytes ? message.size : kExcerptBytes);
      kept_bytes_ += letter.message.size();
      tally_.dead_letters.push_back(std::move(letter));
    }
    if (request_.check) {
      request_.check(tally_, false);
    }
  }

 private:
  void count(const std::vector<Fetched>& messages) {
    unparsed_ += messages.size();
    tally_.messages += messages.size();
    for (const Fetched& fetched : messages) {
      if (const Time time = fetched.message.timestamp; time >= 0) {
        tally_.oldest = std::min(tally_.oldest, time);
        tally_.newest = std::max(tally_.newest, time);
      }
    }
  }

  void complete() {
    tally_.spans = fetch_.spans();
    std::ranges::sort(tally_.dead_letters, {},
                      [](const DeadLetter& letter) { return std::pair(letter.partition, letter.offset); });
    if (request_.check) {
      request_.check(tally_, true);
    }
    std::exchange(finish_, nullptr)(std::move(tally_));
  }

  const ReadingRequest& request_;
  std::function<void(Tally)> finish_;
  std::shared_ptr<Client> client_;
  std::mutex mutex_;  ///< Guards the rest.
  Fetch fetch_;
  Tally tally_;
  std::size_t unparsed_ = 0;
  std::size_t kept_bytes_ = 0;
  std::exception_ptr failure_;
};

class PassReader final : public sql::FeedReader {
 public:
  PassReader(std::shared_ptr<Pass> pass, const MessageFormat& format, const Rejections& rejections,
             const sql::FeedRequest& request, Control& control)
      : pass_(std::move(pass)),
        rejections_(rejections),
        request_(request),
        control_(control),
        writer_(format) {}

  std::size_t read(std::vector<Column>& columns) override {
    while (writer_.rows() < sql::kScanBatchRows && has_message()) {
      const Message& message = messages_[next_++].message;
      if (const auto found = rejections_.find({message.partition, message.offset});
          found != rejections_.end()) {
        pass_->reject(message, found->second);
      } else if (std::optional<std::string> reason = writer_.write(message)) {
        pass_->reject(message, std::move(*reason));
      }
    }
    const std::size_t rows = writer_.rows();
    hand_over(writer_.take(), request_, columns);
    return rows;
  }

 private:
  bool has_message() {
    if (next_ == messages_.size()) {
      control_.check();
      next_ = 0;
      pass_->exchange(messages_, control_);
      std::uint64_t bytes = 0;
      for (const Fetched& fetched : messages_) {
        bytes += fetched.message.size;
      }
      Meter::count_read(bytes);
    }
    return !messages_.empty();
  }

  std::shared_ptr<Pass> pass_;
  const Rejections& rejections_;
  const sql::FeedRequest& request_;
  Control& control_;
  RowWriter writer_;
  std::vector<Fetched> messages_;
  std::size_t next_ = 0;
};

}  // namespace

class Reading::TopicFeed final : public sql::Feed {
 public:
  TopicFeed(const Topic& topic, ReadingRequest request) : topic_(topic), request_(std::move(request)) {}

  std::vector<ColumnDefinition> columns(const std::string& /*argument*/) const override {
    return parsed_columns(topic_.format());
  }

  /// A topic of unknown size had better be streamed past the other side of a join.
  std::uint64_t expected_rows(const std::string& /*argument*/) const override {
    constexpr std::uint64_t kMany = 100'000'000;
    return request_.spans ? static_cast<std::uint64_t>(length_of(*request_.spans)) : kMany;
  }

  std::vector<sql::FeedPiece> pieces(const sql::FeedRequest& request, sql::FeedRun& run) const override {
    const auto keep = [this](Tally tally) {
      const std::scoped_lock lock(mutex_);
      tally_ = std::move(tally);
    };
    const auto pass = std::make_shared<Pass>(topic_, request_, keep, run);
    return std::vector<sql::FeedPiece>(request.threads, [this, pass, &request, &run] {
      return std::make_unique<PassReader>(pass, topic_.format(), request_.rejections, request, run);
    });
  }

  std::optional<Tally> take_tally() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(tally_, std::nullopt);
  }

 private:
  const Topic& topic_;
  ReadingRequest request_;
  mutable std::mutex mutex_;
  mutable std::optional<Tally> tally_;
};

Reading::Reading(const Topic& topic, ReadingRequest request)
    : feed_(std::make_shared<TopicFeed>(topic, std::move(request))), registered_(feed_) {}

Reading::~Reading() = default;

std::optional<Tally> Reading::take_tally() { return feed_->take_tally(); }

}  // namespace cubit::source
