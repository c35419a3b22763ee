#include "engine/scheduler/webhook.hpp"

#include <memory>
#include <nlohmann/json.hpp>

#include "base/remote/curl.hpp"
#include "catalog/events.hpp"
#include "engine/scheduler/periodic.hpp"

namespace cubit::engine {
namespace {

constexpr Duration kFirstRetry = 1000;
constexpr Duration kLongestRetry = 300'000;

std::string body_of(const catalog::Event& event) {
  using Json = nlohmann::ordered_json;
  const Json body = {{"id", event.id},       {"event", event.kind},
                     {"time", event.time},   {"project", event.project},
                     {"cube", event.cube},   {"job", event.job == 0 ? Json() : Json(event.job)},
                     {"text", event.message}};
  return body.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::size_t discard(char* /*bytes*/, std::size_t size, std::size_t count, void* /*state*/) {
  return size * count;
}

int is_cancelled(void* control, curl_off_t /*unused*/, curl_off_t /*unused*/, curl_off_t /*unused*/,
                 curl_off_t /*unused*/) {
  return static_cast<Control*>(control)->cancelled() ? 1 : 0;
}

struct Outcome {
  std::string failure;  ///< Empty if it was delivered.
  bool final = true;    ///< Another try would end the same way.
};

// NOLINTBEGIN(google-runtime-int): libcurl takes and gives `long`.
Outcome post(const WebhookOptions& options, const std::string& body, Control& control) {
  const std::unique_ptr<CURL, void (*)(CURL*)> call(curl().curl_easy_init(), curl().curl_easy_cleanup);
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl().curl_slist_append(nullptr, "Content-Type: application/json"), curl().curl_slist_free_all);
  ensure(call && headers, "libcurl did not start");
  if (!options.authorization.empty()) {
    curl().curl_slist_append(headers.get(), ("Authorization: " + options.authorization).c_str());
  }
  const auto set = [&](CURLoption option, auto value) {
    (curl().curl_easy_setopt)(call.get(), option, value);
  };
  set(CURLOPT_URL, options.url.c_str());
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_USERAGENT, "cubit");
  set(CURLOPT_POSTFIELDS, body.c_str());
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(options.timeout.count()));
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_WRITEFUNCTION, discard);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, is_cancelled);
  set(CURLOPT_XFERINFODATA, &control);
  if (const CURLcode code = curl().curl_easy_perform(call.get()); code != CURLE_OK) {
    return {curl().curl_easy_strerror(code), false};
  }
  long status = 0;
  (curl().curl_easy_getinfo)(call.get(), CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 == 2) {
    return {};
  }
  return {fmt::format("it answered with status {}", status), status < 500 && status != 408 && status != 429};
}
// NOLINTEND(google-runtime-int)

}  // namespace

Webhook::Webhook(Home& home, const SchedulerOptions& options) : home_(home), options_(options) {
  ensure(curl().started == CURLE_OK, "libcurl did not start");
}

void Webhook::deliver(Control& control) {
  if (std::chrono::steady_clock::now() < next_try_) {
    return;
  }
  for (const catalog::Event& event : home_.catalog().read(catalog::waiting_events)) {
    const Outcome outcome = event.time < home_.now() - kDay ? Outcome{"it is more than a day old"}
                                                            : post(options_.webhook, body_of(event), control);
    if (!outcome.final) {
      next_try_ = std::chrono::steady_clock::now() +
                  std::chrono::milliseconds(back_off(kFirstRetry, ++failures_, kLongestRetry));
      throw UserError(ErrorCode::kUnavailable, "The webhook failed, and will be tried again: {}.",
                      outcome.failure);
    }
    failures_ = 0;
    if (!outcome.failure.empty()) {
      options_.on_trouble(fmt::format("The webhook did not get event {}: {}.", event.id, outcome.failure));
    }
    home_.catalog().write([&](catalog::Writer& writer) { catalog::remove_events_up_to(writer, event.id); });
    control.check();
  }
}

}  // namespace cubit::engine
