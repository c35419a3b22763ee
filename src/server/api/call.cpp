#include "server/api/call.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "server/api/errors.hpp"
#include "server/http/syntax.hpp"

namespace cubit::server {

Call::Call(const Services& services, const http::Request& request, http::Response& response, Control& control)
    : services_(services), request_(request), response_(response), control_(control) {}

Call::~Call() = default;

const std::shared_ptr<const engine::Caller>& Call::shared_caller() const {
  if (!caller_) {
    throw UserError(ErrorCode::kUnauthenticated, "Sign in first, with a user and password or an API token.");
  }
  return caller_;
}

const std::string& Call::project() const {
  ensure(project_.has_value(), "this route does not say how to find its project");
  return *project_;
}

const std::string& Call::path(std::string_view name) const {
  const auto found = std::ranges::find(path_values_, name, &http::Fields::value_type::first);
  ensure(found != path_values_.end(), "this route's pattern has no such part");
  return found->second;
}

std::optional<std::string> Call::query(std::string_view name) const {
  for (const auto& [key, value] : request_.query) {
    if (key == name && !value.empty()) {
      return value;
    }
  }
  return std::nullopt;
}

std::optional<std::int64_t> Call::query_integer(std::string_view name) const {
  const std::optional<std::string> text = query(name);
  return text ? std::optional(integer_in(*text, name)) : std::nullopt;
}

std::optional<bool> Call::query_boolean(std::string_view name) const {
  const std::optional<std::string> text = query(name);
  return text ? std::optional(boolean_in(*text, name)) : std::nullopt;
}

std::uint64_t Call::query_count(std::string_view name, std::int64_t usual, std::int64_t most) const {
  return static_cast<std::uint64_t>(std::clamp<std::int64_t>(query_integer(name).value_or(usual), 0, most));
}

std::vector<std::string> Call::query_list(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto& [key, value] : request_.query) {
    if (key == name) {
      const std::vector<std::string_view> items = http::items_of(value, ',');
      values.insert(values.end(), items.begin(), items.end());
    }
  }
  return values;
}

const Json& Call::body() try {
  if (!body_) {
    const bool blank = request_.body.find_first_not_of(" \t\r\n") == std::string::npos;
    body_ = std::make_unique<Json>(
        parse_json(blank ? std::string_view("{}") : request_.body, "The request's body"));
  }
  return *body_;
} catch (const UserError& error) {
  throw StatusError(is_kylins(request_) ? 500 : 400, error);
}

void Call::reply(const Json& json, int status) {
  response_.set_status(status);
  reply_text(to_text(json), http::kJsonType);
}

void Call::reply_text(std::string text, std::string_view content_type) {
  response_.set_content_type(content_type);
  response_.body() = std::move(text);
}

void Call::reply_envelope(const Json& data) { reply({{"code", "000"}, {"data", data}, {"msg", ""}}); }

}  // namespace cubit::server
