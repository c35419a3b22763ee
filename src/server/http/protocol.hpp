#pragma once

#include <exception>
#include <string>

#include "server/configuration/configuration.hpp"
#include "server/http/reader.hpp"
#include "server/net/listener.hpp"

namespace cubit::http {

/// Gives requests their meaning. Its methods run on many threads at once.
class Application {
 public:
  virtual ~Application() = default;

  /// Fills in the response. Returns whether the request had valid credentials. If this throws, the
  /// connection is broken off.
  virtual bool respond(const Request& request, Response& response, Control& control) = 0;

  /// Sees the head of a request with a large body, and throws UserError if that is not worth reading.
  virtual void admit_large_body(const Request& request) = 0;

  /// Fills in the response to a request that could not be read to its end.
  virtual void refuse(const std::exception& error, const Request& request, Response& response) = 0;
};

/// HTTP/1.0 and 1.1, with keep-alive.
class Protocol final : public net::Protocol {
 public:
  /// `tls` may be null. It and `application` must outlive this.
  Protocol(server::HttpSettings settings, const net::TlsContext* tls, Application& application);

  void serve(net::Connection& connection) override;
  std::string refusal_when_full() const override;

 private:
  bool start_tls(net::Connection& connection);
  bool serve_one(net::Connection& connection, bool worth_compressing);
  void refuse(net::Connection& connection, const Request& request, const std::exception& error);

  server::HttpSettings settings_;
  const net::TlsContext* tls_;
  Application& application_;
  ReadLimits limits_;
};

}  // namespace cubit::http
