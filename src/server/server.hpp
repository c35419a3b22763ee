#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "server/configuration/configuration.hpp"
#include "server/services.hpp"

namespace cubit::server {

/// Everything that `cubit serve` runs. Failures are UserErrors.
class Server {
 public:
  /// Makes the home if there is none. `engine` must outlive the server, and can have no other.
  Server(engine::Engine& engine, Configuration configuration);

  /// Stops, without a grace period.
  ~Server();

  const Services& services() const;

  /// Opens the ports.
  void start();

  /// Known after `start`.
  std::uint16_t http_port() const;
  std::optional<std::uint16_t> postgresql_port() const;

  /// Takes no more requests, and gives those under way the grace period to end.
  void stop();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cubit::server
