#include "source/kafka/client.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <thread>
#include "base/units.hpp"

namespace cubit::source {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;
using Setting = std::pair<const char*, const char*>;

/// A source may change these. A fetch that waits for messages holds up the next request.
constexpr auto kUsualSettings = std::to_array<Setting>({{"client.id", "cubit"},
                                                        {"fetch.wait.max.ms", "10"},
                                                        {"fetch.error.backoff.ms", "100"},
                                                        {"reconnect.backoff.max.ms", "1000"},
                                                        {"check.crcs", "true"}});

/// Counting each message once rests on these.
constexpr auto kFixedSettings = std::to_array<Setting>({{"isolation.level", "read_committed"},
                                                        {"auto.offset.reset", "error"},
                                                        {"enable.auto.commit", "false"},
                                                        {"enable.partition.eof", "true"},
                                                        {"allow.auto.create.topics", "false"}});

using ErrorText = std::array<char, 512>;

}  // namespace

Client::Client(const SourceDefinition& origin, std::string topic)
    : source_(origin.name.text),
      topic_(std::move(topic)),
      settings_(origin),
      patience_(parse_duration(settings_.find("timeout").value_or("30s"))) {
  Owned<rd_kafka_conf_t> configuration(kafka().rd_kafka_conf_new(), kafka().rd_kafka_conf_destroy);
  configure(configuration.get());
  kafka().rd_kafka_conf_set_opaque(configuration.get(), this);
  kafka().rd_kafka_conf_set_error_cb(configuration.get(), note_error);
  kafka().rd_kafka_conf_set_log_cb(configuration.get(), nullptr);
  ErrorText reason{};
  handle_ = {kafka().rd_kafka_new(RD_KAFKA_CONSUMER, configuration.get(), reason.data(), reason.size()),
             kafka().rd_kafka_destroy};
  if (!handle_) {
    throw failure(reason.data());
  }
  std::ignore = configuration.release();
  if (!topic_.empty()) {
    topic_handle_ = {kafka().rd_kafka_topic_new(handle(), topic_.c_str(), nullptr),
                     kafka().rd_kafka_topic_destroy};
    if (!topic_handle_) {
      throw failure(kafka().rd_kafka_err2str(kafka().rd_kafka_last_error()));
    }
  }
}

void Client::configure(rd_kafka_conf_t* configuration) const {
  std::map<std::string, std::string> all(kUsualSettings.begin(), kUsualSettings.end());
  for (const auto& [key, value] : settings_.all()) {
    all[key == "kafka" ? "bootstrap.servers" : key] = value;
  }
  all.erase("timeout");
  for (const auto& [key, value] : kFixedSettings) {
    if (all.emplace(key, value).first->second != value) {
      throw UserError(ErrorCode::kBadSource, "Source '{}' sets {}, which cubit needs to be {}. Remove it.",
                      source_, key, value);
    }
  }
  for (const auto& [key, value] : all) {
    ErrorText reason{};
    if (kafka().rd_kafka_conf_set(configuration, key.c_str(), value.c_str(), reason.data(), reason.size()) !=
        RD_KAFKA_CONF_OK) {
      throw UserError(ErrorCode::kBadSource, "librdkafka refuses a setting of source '{}': {}", source_,
                      settings_.redact(reason.data()));
    }
  }
}

void Client::note_error(rd_kafka_t* /*handle*/, int code, const char* reason, void* client) noexcept {
  auto& self = *static_cast<Client*>(client);
  self.is_refused_ |= code == RD_KAFKA_RESP_ERR__AUTHENTICATION;
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
    self.is_cut_off_ = true;
  } else {
    self.last_error_ = reason;
  }
}

UserError Client::failure(std::string_view what) {
  if (handle_) {
    kafka().rd_kafka_poll(handle(), 0);
  }
  return {
      ErrorCode::kBadSource, "Cannot read {}source '{}': {}. Check the source's settings and its brokers.",
      topic_.empty() ? "" : fmt::format("topic {} of ", topic_), source_,
      settings_.redact(last_error_.empty() ? std::string(what) : fmt::format("{} ({})", what, last_error_))};
}

void Client::persist(const std::function<rd_kafka_resp_err_t(int)>& attempt, Control& control) {
  // One address of a host may refuse while another is yet to be tried, and a new topic takes a moment to
  // appear.
  constexpr auto kGrace = 2s;
  constexpr auto kLongestAttempt = 4000ms;  // It cannot be cancelled.
  kafka().rd_kafka_poll(handle(), 0);
  const auto start = Clock::now();
  for (auto wait = 250ms;; wait = std::min(wait * 2, kLongestAttempt)) {
    is_refused_ = false;
    const rd_kafka_resp_err_t error = attempt(static_cast<int>(wait.count()));
    is_cut_off_ &= error == RD_KAFKA_RESP_ERR__TRANSPORT;
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) {
      last_error_.clear();
      return;
    }
    control.check();
    kafka().rd_kafka_poll(handle(), 0);
    const bool is_absent = error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    if (is_refused_ || error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
        error == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION ||
        Clock::now() - start >
            (is_cut_off_ || is_absent ? std::min<Clock::duration>(kGrace, patience_) : patience_)) {
      throw is_absent
          ? UserError(ErrorCode::kBadSource, "Source '{}' has no topic '{}'. Create it, or correct 'topic'.",
                      source_, topic_)
          : failure(kafka().rd_kafka_err2str(error));
    }
    std::this_thread::sleep_for(50ms);
  }
}

rd_kafka_resp_err_t Client::read_metadata(Metadata& metadata, int milliseconds) {
  const rd_kafka_metadata_t* read = nullptr;
  const rd_kafka_resp_err_t error =
      kafka().request_metadata(handle(), topic_.empty() ? 1 : 0, topic_handle(), &read, milliseconds);
  metadata = {read, kafka().rd_kafka_metadata_destroy};
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR || topic_.empty()) {
    return error;
  }
  return read->topic_cnt == 1 ? read->topics->err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
}

rd_kafka_resp_err_t Client::read_offsets(std::int64_t which, std::int64_t Span::* into, Spans& spans,
                                         int milliseconds) {
  const Owned<rd_kafka_topic_partition_list_t> list(
      kafka().rd_kafka_topic_partition_list_new(static_cast<int>(spans.size())),
      kafka().rd_kafka_topic_partition_list_destroy);
  for (const auto& [partition, span] : spans) {
    kafka().rd_kafka_topic_partition_list_add(list.get(), topic_.c_str(), partition)->offset = which;
  }
  if (const auto error = kafka().rd_kafka_offsets_for_times(handle(), list.get(), milliseconds)) {
    return error;
  }
  for (const rd_kafka_topic_partition_t& answer : std::span(list->elems, list->cnt)) {
    // A partition without a leader is passed over in silence.
    if (answer.err != RD_KAFKA_RESP_ERR_NO_ERROR || answer.offset < 0) {
      return answer.err != RD_KAFKA_RESP_ERR_NO_ERROR ? answer.err : RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
    }
    spans[answer.partition].*into = answer.offset;
  }
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

std::vector<TopicInfo> Client::topics(Control& control) {
  Metadata metadata(nullptr, nullptr);
  persist([&](int milliseconds) { return read_metadata(metadata, milliseconds); }, control);
  std::vector<TopicInfo> topics;
  for (const rd_kafka_metadata_topic_t& topic : std::span(metadata->topics, metadata->topic_cnt)) {
    if (!std::string_view(topic.topic).starts_with("__")) {
      topics.push_back({topic.topic, topic.partition_cnt});
    }
  }
  std::ranges::sort(topics, {}, &TopicInfo::name);
  return topics;
}

Spans Client::held(Control& control) {
  Spans spans;
  const auto attempt = [&](int milliseconds) {
    Metadata metadata(nullptr, nullptr);
    if (const auto error = read_metadata(metadata, milliseconds)) {
      return error;
    }
    spans.clear();
    for (const auto& partition : std::span(metadata->topics->partitions, metadata->topics->partition_cnt)) {
      spans[partition.id];
    }
    const auto error = read_offsets(RD_KAFKA_OFFSET_BEGINNING, &Span::start, spans, milliseconds);
    return error != RD_KAFKA_RESP_ERR_NO_ERROR
               ? error
               : read_offsets(RD_KAFKA_OFFSET_END, &Span::end, spans, milliseconds);
  };
  persist(attempt, control);
  return spans;
}

bool Client::may_be_compacted() {
  constexpr int kMilliseconds = 4000;
  const Owned<rd_kafka_queue_t> replies(kafka().rd_kafka_queue_new(handle()), kafka().rd_kafka_queue_destroy);
  const Owned<rd_kafka_ConfigResource_t> topic(
      kafka().rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic_.c_str()),
      kafka().rd_kafka_ConfigResource_destroy);
  rd_kafka_ConfigResource_t* asked = topic.get();
  kafka().rd_kafka_DescribeConfigs(handle(), &asked, 1, nullptr, replies.get());
  const Owned<rd_kafka_event_t> reply(kafka().rd_kafka_queue_poll(replies.get(), kMilliseconds),
                                      kafka().rd_kafka_event_destroy);
  std::size_t count = 0;
  const auto* const* topics = reply ? kafka().rd_kafka_DescribeConfigs_result_resources(
                                          kafka().rd_kafka_event_DescribeConfigs_result(reply.get()), &count)
                                    : nullptr;
  const auto* const* settings =
      count == 0 ? nullptr : kafka().rd_kafka_ConfigResource_configs(*topics, &count);
  return std::ranges::none_of(std::span(settings, count), [](const rd_kafka_ConfigEntry_t* setting) {
    const char* value = kafka().rd_kafka_ConfigEntry_value(setting);
    return std::string_view(kafka().rd_kafka_ConfigEntry_name(setting)) == "cleanup.policy" &&
           value != nullptr && std::string_view(value) == "delete";
  });
}

void Client::wake_fetchers(Spans partitions) {
  constexpr int kMilliseconds = 200;
  read_offsets(RD_KAFKA_OFFSET_END, &Span::end, partitions, kMilliseconds);
}

std::vector<TopicInfo> list_topics(const SourceDefinition& origin, Control& control) {
  return Client(origin, "").topics(control);
}

}  // namespace cubit::source
