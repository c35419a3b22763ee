#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "base/control.hpp"
#include "model/sources.hpp"
#include "source/kafka/library.hpp"
#include "source/kafka/offsets.hpp"
#include "source/kafka/topics.hpp"

namespace cubit::source {

/// Connections to one cluster, for one thread at a time. It joins no consumer group and commits nothing.
/// Failures are UserError(kBadSource), free of secrets.
class Client {
 public:
  /// `topic` is empty only for listing topics.
  Client(const SourceDefinition& origin, std::string topic);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  std::vector<TopicInfo> topics(Control& control);

  /// What each partition holds now. It ends where the first open transaction starts.
  Spans held(Control& control);

  /// False if the brokers say that the topic is not compacted; true also if they will not tell.
  bool may_be_compacted();

  /// A thread of the library that has filled the queue sleeps for a second, unless it has a request to send.
  /// This gives one to each that fetches any of `partitions`.
  void wake_fetchers(Spans partitions);

  rd_kafka_t* handle() const { return handle_.get(); }
  rd_kafka_topic_t* topic_handle() const { return topic_handle_.get(); }
  const std::string& topic() const { return topic_; }

  /// How long it waits for a broker that makes no progress.
  std::chrono::milliseconds patience() const { return patience_; }

  /// The error for `what` went wrong, with the last that the library reported.
  UserError failure(std::string_view what);

 private:
  using Metadata = Owned<const rd_kafka_metadata_t>;

  void configure(rd_kafka_conf_t* configuration) const;
  static void note_error(rd_kafka_t* handle, int code, const char* reason, void* client) noexcept;

  /// Repeats `attempt(milliseconds)` until it succeeds, or is hopeless.
  void persist(const std::function<rd_kafka_resp_err_t(int)>& attempt, Control& control);
  rd_kafka_resp_err_t read_metadata(Metadata& metadata, int milliseconds);
  rd_kafka_resp_err_t read_offsets(std::int64_t which, std::int64_t Span::* into, Spans& spans,
                                   int milliseconds);

  std::string source_;
  std::string topic_;
  SourceSettings settings_;
  std::chrono::milliseconds patience_;
  std::string last_error_;
  bool is_refused_ = false;
  bool is_cut_off_ = false;  ///< The library says so only once.
  Owned<rd_kafka_t> handle_{nullptr, nullptr};
  Owned<rd_kafka_topic_t> topic_handle_{nullptr, nullptr};
};

}  // namespace cubit::source
