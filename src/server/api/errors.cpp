#include "server/api/errors.hpp"

#include <new>
#include <nlohmann/json.hpp>

namespace cubit::server {
namespace {

constexpr int kServerError = 500;

int status_of(ErrorCode code) {
  using enum ErrorCode;
  switch (code) {
    case kInvalidArgument:
    case kInvalidDefinition:
    case kInvalidSql:
    case kUnsupported:
      return 400;
    case kUnauthenticated:
      return 401;
    case kForbidden:
      return 403;
    case kNotFound:
      return 404;
    case kNeedsForce:
    case kSegmentOverlap:
    case kConflict:
    case kSourceChanged:
    case kCancelled:
      return 409;
    case kBusy:
      return 429;
    case kCorrupt:
    case kNewerFormat:
    case kIo:
      return kServerError;
    case kUnavailable:
      return 503;
    case kTimeout:
      return 504;
    default:
      return 422;
  }
}

int kylin_status_of(ErrorCode code, KylinRefusals refusals) {
  using enum ErrorCode;
  const bool is_about_the_caller = code == kUnauthenticated || code == kForbidden || code == kBusy;
  const bool is_about_the_request = code == kInvalidArgument || code == kNotFound;
  return is_about_the_caller || (is_about_the_request && refusals == KylinRefusals::kByCode) ? status_of(code)
                                                                                             : kServerError;
}

/// The engine's remedies name the command line's option.
std::string in_words_of_the_api(const UserError& error) {
  constexpr std::string_view kOption = "--force";
  std::string message = error.what();
  if (const std::size_t at = message.rfind(kOption);
      error.code() == ErrorCode::kNeedsForce && at != message.npos) {
    message.replace(at, kOption.size(), "force=true");
  }
  return message;
}

}  // namespace

bool is_kylins(const http::Request& request) {
  return !request.segments.empty() && request.segments.front() == "kylin";
}

Failure failure_of(const std::exception& error, const http::Request& request, KylinRefusals refusals) {
  if (const auto* const known = dynamic_cast<const UserError*>(&error)) {
    const auto* const chosen = dynamic_cast<const StatusError*>(&error);
    const int usual =
        is_kylins(request) ? kylin_status_of(known->code(), refusals) : status_of(known->code());
    return {chosen != nullptr ? chosen->status() : usual, std::string(name_of(known->code())),
            in_words_of_the_api(*known)};
  }
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    return {kServerError, std::string(name_of(ErrorCode::kLimitExceeded)), "The server ran out of memory."};
  }
  return {kServerError, "internal", error.what()};
}

void reply_failure(const Failure& failure, const http::Request& request, http::Response& response) {
  Json body = {{"code", failure.code}, {"message", failure.message}};
  if (is_kylins(request)) {
    const std::string url =
        fmt::format("http{}://{}{}", request.encrypted ? "s" : "", request.header("Host"), request.path);
    body = {{"code", "999"},    {"data", nullptr}, {"msg", failure.message}, {"exception", failure.message},
            {"stacktrace", ""}, {"url", url}};
  } else if (failure.status == status_of(ErrorCode::kUnauthenticated)) {
    // Not Basic, for which a browser would ask for a password, and then send it on behalf of any site.
    response.add_header("WWW-Authenticate", "Bearer");
  }
  if (failure.status == status_of(ErrorCode::kBusy)) {
    response.add_header("Retry-After", "1");
  }
  response.set_status(failure.status);
  response.set_content_type(http::kJsonType);
  response.body() = to_text(body);
}

}  // namespace cubit::server
