#pragma once

#include <cstdint>
#include <functional>

#include "server/http/request.hpp"
#include "server/http/response.hpp"
#include "server/net/connection.hpp"

namespace cubit::http {

/// The request line and the headers together. A query's SQL may be among them.
inline constexpr std::size_t kMaxHeadBytes = std::size_t{64} << 10;

/// What anybody may send as a body.
inline constexpr std::size_t kSmallBodyBytes = std::size_t{64} << 10;

struct ReadLimits {
  std::uint64_t max_body_bytes = 0;

  /// For the head, and again for each `kSmallBodyBytes` of the body.
  net::Clock::duration timeout{};

  /// Called with the head, before more than `kSmallBodyBytes` of a body are read. It refuses by throwing.
  std::function<void(const Request&)> admit_large_body;
};

/// Reads one request, whose first byte has arrived. Throws StatusError if it is malformed, too large or too
/// slow; `request` then has what was understood, and the connection cannot take another.
Framing read_request(net::Connection& connection, const ReadLimits& limits, Request& request);

}  // namespace cubit::http
