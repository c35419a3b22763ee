#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "server/net/connection.hpp"

namespace cubit::net {

/// Speaks a protocol to one connection after another. Its methods run on many threads at once.
class Protocol {
 public:
  virtual ~Protocol() = default;

  /// The connection is closed when this returns or throws. Keep its Activity up to date.
  virtual void serve(Connection& connection) = 0;

  /// What to send, in the clear, to a connection for which there is no room.
  virtual std::string refusal_when_full() const = 0;
};

struct ListenerOptions {
  std::string host = "127.0.0.1";
  std::uint16_t port = 0;  ///< 0 takes a free one.

  /// At the limit, a newcomer replaces the connection that has been expendable for longest, if any is.
  std::size_t max_connections = 1000;

  /// Whether a connection that has been idle for some seconds may be replaced too.
  bool replace_idle = false;
};

/// Accepts connections on one port, and serves each on a thread of its own.
class Listener {
 public:
  /// Throws UserError(kIo) if the port cannot be had. `protocol` must outlive the listener.
  Listener(const ListenerOptions& options, Protocol& protocol);
  ~Listener();

  std::uint16_t port() const;
  std::size_t connections() const;

  /// Stops accepting, and closes the connections that are not busy.
  void stop();

  /// After `stop`: waits for the busy ones until `deadline`, then aborts them and waits for their threads.
  void finish(Clock::time_point deadline);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cubit::net
