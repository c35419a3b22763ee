#pragma once

#include <exception>
#include <string>

#include "server/api/route.hpp"
#include "server/http/status_error.hpp"

namespace cubit::server {

using http::StatusError;

bool is_kylins(const http::Request& request);

/// What a client is told of an exception.
struct Failure {
  int status = 500;
  std::string code;  ///< As `name_of(ErrorCode)`, or "internal".
  std::string message;
};

/// Under /kylin the status is 400 for kInvalidArgument, 404 for kNotFound and otherwise 500, or always 500
/// if `refusals` says so; 401, 403 and 429 are kept. Elsewhere each code has the status that HTTP has for it.
Failure failure_of(const std::exception& error, const http::Request& request, KylinRefusals refusals);

/// Replaces the body with Kylin's error form under /kylin, and with {"code", "message"} elsewhere.
void reply_failure(const Failure& failure, const http::Request& request, http::Response& response);

}  // namespace cubit::server
