#include "base/remote/s3_request.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "base/remote/curl.hpp"
#include "base/remote/s3.hpp"

namespace cubit::s3 {
namespace {

// NOLINTBEGIN(google-runtime-int): libcurl takes and gives `long`.
constexpr int kTries = 5;
constexpr std::chrono::milliseconds kFirstPause(100);
constexpr long kConnectSeconds = 5;
constexpr long kStallSeconds = 30;

std::string variable(std::initializer_list<const char*> names, const std::string& otherwise = {}) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') {
      return value;
    }
  }
  return otherwise;
}

/// The region of each bucket that a store has said lies elsewhere than the environment has it.
class Regions {
 public:
  std::string of(const std::string& url) {
    const std::scoped_lock lock(mutex_);
    const auto found = by_bucket_.find(split(url).first);
    return found != by_bucket_.end() ? found->second
                                     : variable({"AWS_REGION", "AWS_DEFAULT_REGION"}, "us-east-1");
  }

  /// False if that is no region's name: it becomes part of a host's.
  bool learn(const std::string& url, const std::string& region) {
    if (region.empty() ||
        region.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
      return false;
    }
    const std::scoped_lock lock(mutex_);
    by_bucket_[split(url).first] = region;
    return true;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> by_bucket_;
};

std::string percent_encoded(std::string_view text) {
  const std::unique_ptr<char, void (*)(void*)> encoded(
      curl().curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl().curl_free);
  return text.empty() ? "" : encoded.get();
}

/// A signature covers the address as it is sent, so that must be in the canonical form already.
std::string address_of(const Request& request, const std::string& region) {
  const auto [bucket, key] = split(request.url);
  std::string address = variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  address.erase(address.find_last_not_of('/') + 1);
  if (address.empty() && bucket.find('.') == std::string::npos) {
    address = fmt::format("https://{}.s3.{}.amazonaws.com", bucket, region);
  } else {
    address = (address.empty() ? fmt::format("https://s3.{}.amazonaws.com", region) : address) + '/' + bucket;
  }
  for (std::size_t start = 0, end = 0; end < key.size() || start == 0; start = end + 1) {
    end = std::min(key.find('/', start), key.size());
    address += '/' + percent_encoded(std::string_view(key).substr(start, end - start));
  }
  for (char mark = '?'; const auto& [name, value] : request.query) {
    address += std::exchange(mark, '&') + name + '=' + percent_encoded(value);
  }
  return address;
}

std::size_t append_to_body(char* bytes, std::size_t size, std::size_t count, void* body) noexcept try {
  static_cast<std::string*>(body)->append(bytes, size * count);
  return size * count;
} catch (const std::bad_alloc&) {
  return 0;
}

struct Attempt {
  Reply reply;
  long status = 0;  ///< 0 if there was no reply.
  std::string failure;
  std::string bucket_region;
};

Attempt attempt(const Request& request, const std::string& region) {
  thread_local const std::unique_ptr<CURL, void (*)(CURL*)> call(curl().curl_easy_init(),
                                                                 curl().curl_easy_cleanup);
  curl().curl_easy_reset(call.get());
  const auto set = [&](CURLoption option, auto value) {
    (curl().curl_easy_setopt)(call.get(), option, value);
  };
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl().curl_slist_append(nullptr, "x-amz-content-sha256: UNSIGNED-PAYLOAD"),
      curl().curl_slist_free_all);
  const auto add = [&](const std::string& header) {
    curl().curl_slist_append(headers.get(), header.c_str());
  };
  std::ranges::for_each(request.headers, add);

  if (const std::string key = variable({"AWS_ACCESS_KEY_ID"}); !key.empty()) {
    set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", region).c_str());
    set(CURLOPT_USERNAME, key.c_str());
    set(CURLOPT_PASSWORD, variable({"AWS_SECRET_ACCESS_KEY"}).c_str());
  }
  if (const std::string token = variable({"AWS_SESSION_TOKEN"}); !token.empty()) {
    add("x-amz-security-token: " + token);
  }
  if (request.method == "PUT" || request.method == "POST") {
    add("Content-Type: application/octet-stream");
    set(CURLOPT_POSTFIELDS, request.body.empty() ? static_cast<const void*>("") : request.body.data());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
  }
  Attempt outcome;
  set(CURLOPT_URL, address_of(request, region).c_str());
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  set(CURLOPT_NOBODY, request.method == "HEAD" ? 1L : 0L);
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, kStallSeconds);
  set(CURLOPT_WRITEFUNCTION, append_to_body);
  set(CURLOPT_WRITEDATA, &outcome.reply.body);
  if (const std::string authorities = variable({"AWS_CA_BUNDLE"}); !authorities.empty()) {
    set(CURLOPT_CAINFO, authorities.c_str());
  }
  if (const CURLcode code = curl().curl_easy_perform(call.get()); code != CURLE_OK) {
    return {.failure = curl().curl_easy_strerror(code)};
  }
  (curl().curl_easy_getinfo)(call.get(), CURLINFO_RESPONSE_CODE, &outcome.status);
  const auto header = [&](const char* name, const char* otherwise) {
    curl_header* found = nullptr;
    return curl().curl_easy_header(call.get(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value
                                                                                               : otherwise;
  };
  outcome.reply.etag = header("ETag", "");
  outcome.bucket_region = header("x-amz-bucket-region", "");
  outcome.reply.length = std::strtoull(header("Content-Length", "0"), nullptr, 10);
  // The call that ends an upload sends its status before it knows whether it fails. An error follows, or
  // the reply breaks off, so only a whole result is a success.
  if (request.method == "POST" && request.query.contains("uploadId") && outcome.status == 200 &&
      outcome.reply.body.find("</CompleteMultipartUpload") == std::string::npos) {
    outcome.status = 500;
  }
  return outcome;
}
// NOLINTEND(google-runtime-int)

/// Only the code: the rest of an error may quote the request, with its token.
std::string cause_of(const Attempt& outcome) {
  if (outcome.status == 0) {
    return outcome.failure;
  }
  const std::string& body = outcome.reply.body;
  const std::size_t start = body.find("<Code>");
  const std::string code = start == std::string::npos ? "" : body.substr(start + 6, 64);
  return fmt::format("status {}{}{}", outcome.status, code.empty() ? "" : ", ",
                     code.substr(0, code.find('<')));
}

std::string_view remedy_for(std::string_view cause) {
  if (cause.ends_with("RequestTimeTooSkewed")) {
    return "Set this machine's clock right.";
  }
  if (cause.ends_with("ExpiredToken") || cause.ends_with("InvalidToken")) {
    return "Start cubit with fresh credentials and their AWS_SESSION_TOKEN.";
  }
  return "Check the store, and AWS_ENDPOINT_URL, AWS_REGION, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.";
}

bool may_pass(const Attempt& outcome) {
  return outcome.status == 0 || outcome.status >= 500 || outcome.status == 408 || outcome.status == 429 ||
         cause_of(outcome).ends_with("RequestTimeout") || cause_of(outcome).ends_with("OperationAborted");
}

}  // namespace

Reply send(const Request& request) {
  static Regions regions;
  for (int tries = 1;; ++tries) {
    const std::string region = regions.of(request.url);
    Attempt outcome = attempt(request, region);
    if (outcome.status / 100 == 2) {
      return std::move(outcome.reply);
    }
    if (tries < kTries && outcome.bucket_region != region &&
        regions.learn(request.url, outcome.bucket_region)) {
      continue;
    }
    if (outcome.status == 404) {
      throw UserError(ErrorCode::kNotFound, "There is no {} ({}).", request.url, cause_of(outcome));
    }
    if (outcome.status == 412) {
      throw UserError(ErrorCode::kSourceChanged, "{} changed while it was being read. Try again.",
                      request.url);
    }
    if (!may_pass(outcome) || tries == kTries) {
      throw UserError(may_pass(outcome) ? ErrorCode::kUnavailable : ErrorCode::kIo,
                      "Cannot reach {} ({}). {}", request.url, cause_of(outcome),
                      remedy_for(cause_of(outcome)));
    }
    std::this_thread::sleep_for(kFirstPause * (1 << (tries - 1)));
  }
}

}  // namespace cubit::s3
