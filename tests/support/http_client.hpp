#pragma once

#include <arpa/inet.h>
#include <sodium/utils.h>
#include <sys/socket.h>

#include <charconv>
#include <memory>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "model/text/value.hpp"
#include "server/http/syntax.hpp"
#include "server/net/connection.hpp"

/// The client's side of HTTP, for tests and the load generator. Failures are net::Disconnected.
namespace cubit::test {

/// To a port of this machine's loopback address.
inline std::unique_ptr<net::Connection> connect_to(std::uint16_t port) {
  const int socket = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  auto connection = std::make_unique<net::Connection>(socket, "127.0.0.1");
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (::connect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw net::Disconnected("Nothing listens on port " + std::to_string(port) + '.');
  }
  return connection;
}

/// "Authorization: Basic ...".
inline std::string basic_authorization(const std::string& user, const std::string& password) {
  const std::string plain = user + ':' + password;
  std::string encoded(sodium_base64_ENCODED_LEN(plain.size(), sodium_base64_VARIANT_ORIGINAL), '\0');
  return std::string("Authorization: Basic ") +
         sodium_bin2base64(encoded.data(), encoded.size(),
                           reinterpret_cast<const unsigned char*>(plain.data()), plain.size(),
                           sodium_base64_VARIANT_ORIGINAL);
}

struct HttpReply {
  /// Empty if there is none.
  std::string_view header(std::string_view name) const {
    for (const std::string_view line : http::items_of(head, '\n')) {
      if (const auto [key, value] = http::cut_at(line, ':'); same_name(key, name)) {
        return trimmed(value.substr(0, value.find('\r')));
      }
    }
    return {};
  }

  int status = 0;
  std::string head;
  std::string body;
};

/// Consumes up to and including `end`.
inline std::string_view read_through(net::Connection& connection, std::string_view end) {
  while (connection.buffered().find(end) == std::string_view::npos) {
    if (!connection.receive()) {
      throw net::Disconnected("The server closed the connection.");
    }
  }
  return connection.read(connection.buffered().find(end) + end.size());
}

inline std::size_t leading_number(std::string_view text, int base = 10) {
  std::size_t number = 0;
  std::from_chars(text.begin(), text.end(), number, base);
  return number;
}

inline HttpReply read_reply(net::Connection& connection, bool head_only = false) {
  HttpReply reply{.head = std::string(read_through(connection, "\r\n\r\n"))};
  reply.status = static_cast<int>(leading_number(http::cut_at(reply.head, ' ').second));
  if (head_only) {
    return reply;
  }
  if (const std::string_view length = reply.header("Content-Length"); !length.empty()) {
    reply.body = connection.read(leading_number(length));
  } else if (reply.header("Transfer-Encoding") == "chunked") {
    for (std::size_t size = 1; size > 0;) {
      size = leading_number(read_through(connection, "\r\n"), 16);
      reply.body += connection.read(size + 2).substr(0, size);
    }
  }
  return reply;
}

}  // namespace cubit::test
