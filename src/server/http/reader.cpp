#include "server/http/reader.hpp"

#include <boost/beast/http/basic_parser.hpp>

#include "base/text.hpp"
#include "server/http/status_error.hpp"
#include "server/http/syntax.hpp"

namespace cubit::http {
namespace {

namespace beast = boost::beast;
using beast::error_code;
using beast::string_view;
using Verb = beast::http::verb;

constexpr std::size_t kMaxHeaders = 200;
constexpr int kVersion11 = 11;

[[noreturn]] void refuse_malformed(std::string_view why) {
  throw StatusError(400, {ErrorCode::kInvalidArgument, "This is not a valid HTTP request: {}.", why});
}

[[noreturn]] void refuse_large_head() {
  throw StatusError(431, {ErrorCode::kLimitExceeded,
                          "A request may have {} headers, and {} kB of them with its address. Send long SQL "
                          "in the body.",
                          kMaxHeaders, kMaxHeadBytes >> 10});
}

Method method_of(Verb verb) {
  switch (verb) {
    case Verb::get:
    case Verb::head:
      return Method::kGet;
    case Verb::post:
      return Method::kPost;
    case Verb::put:
      return Method::kPut;
    case Verb::patch:
      return Method::kPatch;
    case Verb::delete_:
      return Method::kDelete;
    case Verb::options:
      return Method::kOptions;
    default:
      throw StatusError(405, {ErrorCode::kUnsupported, "No route has this method."});
  }
}

class Reader final : public beast::http::basic_parser<true> {
 public:
  Reader(net::Connection& connection, const ReadLimits& limits, Request& request)
      : connection_(connection), limits_(limits), request_(request) {
    header_limit(kMaxHeadBytes);
    body_limit(UINT64_MAX);
  }

  Framing read() {
    connection_.read_within(limits_.timeout);
    for (std::size_t head_bytes = 0; !is_header_done();) {
      head_bytes += parse_some();
      if (head_bytes > kMaxHeadBytes) {
        refuse_large_head();
      }
    }
    if (!is_done()) {
      read_body();
    }
    framing_.keep_alive = keep_alive();
    return framing_;
  }

 private:
  /// Returns how many bytes it took.
  std::size_t parse_some() {
    const std::string_view input = connection_.buffered();
    error_code error = beast::http::error::need_more;
    const std::size_t taken = input.empty() ? 0 : put(boost::asio::buffer(input.data(), input.size()), error);
    connection_.consume(taken);
    if (error == beast::http::error::header_limit || (error && input.size() - taken > kMaxHeadBytes)) {
      refuse_large_head();
    }
    if (error && error != beast::http::error::need_more) {
      refuse_malformed(error.message());
    }
    if (error && !connection_.receive()) {
      refuse_malformed("it ends too soon");
    }
    return taken;
  }

  void read_body() {
    admit(content_length().value_or(0));
    if (framing_.chunks && same_name(request_.header("Expect"), "100-continue")) {
      connection_.flush("HTTP/1.1 100 Continue\r\n\r\n");
    }
    for (std::size_t timed_bytes = 0; !is_done();) {
      parse_some();
      admit(request_.body.size());
      if (request_.body.size() >= timed_bytes + kSmallBodyBytes) {
        timed_bytes = request_.body.size();
        connection_.read_within(limits_.timeout);
      }
    }
  }

  void admit(std::uint64_t body_bytes) {
    if (body_bytes > limits_.max_body_bytes) {
      throw StatusError(413,
                        {ErrorCode::kLimitExceeded,
                         "The request's body is larger than {} bytes. Send less, or raise http.max_body in "
                         "the server's configuration.",
                         with_commas(limits_.max_body_bytes)});
    }
    if (body_bytes > kSmallBodyBytes && !std::exchange(admitted_, true)) {
      limits_.admit_large_body(request_);
    }
  }

  void on_request_impl(Verb verb, string_view /*name*/, string_view target, int version,
                       error_code& /*error*/) override {
    framing_.head_only = verb == Verb::head;
    framing_.chunks = version >= kVersion11;
    read_target({target.data(), target.size()}, request_);
    request_.method = method_of(verb);
    request_.headers.reserve(8);
  }

  void on_field_impl(beast::http::field field, string_view name, string_view value,
                     error_code& /*error*/) override {
    if (++fields_ > kMaxHeaders) {
      refuse_large_head();
    }
    // A proxy might frame such a body otherwise, and pass on what it took for data as a request.
    if (field == beast::http::field::transfer_encoding && !beast::iequals(value, "chunked")) {
      refuse_malformed("the only transfer encoding is chunked");
    }
    if (field == beast::http::field::content_encoding && !beast::iequals(value, "identity") &&
        !beast::iequals(value, "utf-8")) {
      throw StatusError(415, {ErrorCode::kUnsupported, "Send the request's body without compression."});
    }
    if (!head_read_) {
      request_.headers.emplace_back(name, value);
    }
  }

  void on_header_impl(error_code& /*error*/) override { head_read_ = true; }

  std::size_t on_body_impl(string_view part, error_code& /*error*/) override {
    request_.body.append(part.data(), part.size());
    return part.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t /*left*/, string_view part, error_code& error) override {
    return on_body_impl(part, error);
  }

  void on_response_impl(int, string_view, int, error_code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(std::uint64_t, string_view, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  net::Connection& connection_;
  const ReadLimits& limits_;
  Request& request_;
  Framing framing_;
  std::size_t fields_ = 0;
  bool head_read_ = false;
  bool admitted_ = false;
};

}  // namespace

Framing read_request(net::Connection& connection, const ReadLimits& limits, Request& request) {
  try {
    return Reader(connection, limits, request).read();
  } catch (const net::TimedOut&) {
    throw StatusError(408, {ErrorCode::kLimitExceeded, "The request did not arrive in time. Send it again."});
  }
}

}  // namespace cubit::http
