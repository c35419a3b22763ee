#include "server/http/protocol.hpp"

#include "base/error.hpp"
#include "server/http/syntax.hpp"

namespace cubit::http {
namespace {

using server::Compression;

constexpr int kTlsHandshakeRecord = 22;

// A peer nearer than this is on the same machine or in the same data centre, where the network carries
// bytes faster than zlib compresses them.
constexpr std::chrono::microseconds kDistantPeer{1000};

/// False if the peer closes, or sends nothing in time.
bool await_request(net::Connection& connection, net::Clock::duration time) {
  connection.read_within(time);
  try {
    // Some clients follow a body with a line break.
    while (connection.buffered().find_first_not_of("\r\n") == std::string_view::npos) {
      connection.consume(connection.buffered().size());
      if (!connection.receive()) {
        return false;
      }
    }
  } catch (const net::TimedOut&) {
    return false;
  }
  connection.consume(connection.buffered().find_first_not_of("\r\n"));
  return true;
}

}  // namespace

Protocol::Protocol(server::HttpSettings settings, const net::TlsContext* tls, Application& application)
    : settings_(std::move(settings)),
      tls_(tls),
      application_(application),
      limits_{
          .max_body_bytes = settings_.max_body_bytes,
          .timeout = settings_.request_timeout,
          .admit_large_body = [&application](const Request& head) { application.admit_large_body(head); }} {}

void Protocol::serve(net::Connection& connection) {
  connection.set_write_timeout(settings_.write_timeout);
  if ((tls_ != nullptr && !start_tls(connection)) || !await_request(connection, settings_.request_timeout)) {
    return;
  }
  const bool worth_compressing =
      settings_.compression == Compression::kAlways ||
      (settings_.compression == Compression::kAuto && connection.round_trip() >= kDistantPeer);
  while (serve_one(connection, worth_compressing) && await_request(connection, settings_.idle_timeout)) {
  }
}

bool Protocol::start_tls(net::Connection& connection) {
  connection.read_within(settings_.request_timeout);
  if (connection.peek() != kTlsHandshakeRecord) {
    refuse(connection, {}, UserError(ErrorCode::kInvalidArgument, "This port requires TLS. Use https://."));
    return false;
  }
  connection.start_tls(*tls_);
  return true;
}

bool Protocol::serve_one(net::Connection& connection, bool worth_compressing) {
  Request request{.peer_address = connection.peer_address(), .encrypted = connection.encrypted()};
  Framing framing;
  try {
    framing = read_request(connection, limits_, request);
  } catch (const UserError& error) {
    refuse(connection, request, error);
    return false;
  }
  framing.gzip = worth_compressing && accepts_gzip(request.header("Accept-Encoding"));
  connection.set_activity(net::Activity::kBusy);
  Response response(connection, framing);
  net::PeerControl control(connection);
  const bool signed_in = application_.respond(request, response, control);
  if (!signed_in) {
    // Whoever leaves replies unread without signing in must not hold a place.
    connection.set_activity(net::Activity::kExpendable);
  }
  response.finish();
  connection.set_activity(signed_in ? net::Activity::kIdle : net::Activity::kExpendable);
  return response.keeps_alive();
}

void Protocol::refuse(net::Connection& connection, const Request& request, const std::exception& error) {
  Response response(connection, {.keep_alive = false});
  application_.refuse(error, request, response);
  response.finish();
  connection.flush_and_close();
}

std::string Protocol::refusal_when_full() const {
  constexpr std::string_view kMessage =
      "The server has too many connections. Try again, or raise http.max_connections in its configuration.";
  // The path is not known yet, so this has what both forms of error need.
  const std::string body = fmt::format(R"({{"code":"busy","message":"{0}","exception":"{0}"}})", kMessage);
  return fmt::format(
      "HTTP/1.1 503 Service Unavailable\r\nRetry-After: 1\r\nConnection: close\r\nContent-Type: {}\r\n"
      "Content-Length: {}\r\n\r\n{}",
      kJsonType, body.size(), body);
}

}  // namespace cubit::http
