#pragma once

#include <vector>

#include "base/meter.hpp"
#include "server/api/route.hpp"
#include "server/console.hpp"
#include "server/http/protocol.hpp"

namespace cubit::server {

/// Finds a request's route, checks the caller against its permission, runs it, and reports failures.
/// What is outside /api and /kylin/api goes to the web console.
class Dispatcher final : public http::Application {
 public:
  /// `services` must outlive this.
  Dispatcher(const Services& services, const Routes& routes);

  bool respond(const http::Request& request, http::Response& response, Control& control) override;
  void admit_large_body(const http::Request& request) override;
  void refuse(const std::exception& error, const http::Request& request, http::Response& response) override;

 private:
  const Routes::Entry* find(const http::Request& request) const;
  void run(const Routes::Entry& entry, Call& call) const;
  void respond_without_route(Call& call) const;

  const Services& services_;
  std::vector<Routes::Entry> entries_;  ///< The more specific first.
  Console console_;
  mutable Meter managers_memory_;
};

}  // namespace cubit::server
