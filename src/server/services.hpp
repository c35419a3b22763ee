#pragma once

namespace cubit::engine {
class Access;
class Engine;
class JobQueue;
}  // namespace cubit::engine

namespace cubit::net {
class TlsContext;
}

namespace cubit::server {

struct Configuration;
class Metrics;

/// What lives as long as the server, for its protocols and routes. Server makes them.
struct Services {
  engine::Engine& engine;
  const Configuration& configuration;
  Metrics& metrics;
  const net::TlsContext* tls = nullptr;  ///< Null unless TLS is configured; then both ports require it.
  engine::Access* access = nullptr;
  engine::JobQueue* jobs = nullptr;
};

}  // namespace cubit::server
