#include "server/api/credentials.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "model/text/value.hpp"
#include "server/base64.hpp"
#include "server/http/syntax.hpp"

namespace cubit::server {
namespace {

/// Browsers say where a request comes from, in headers that pages cannot set. Other clients send neither,
/// and so need no token against forgery.
bool is_from_another_origin(const http::Request& request) {
  if (const std::string_view site = request.header("Sec-Fetch-Site"); !site.empty()) {
    return site != "same-origin" && site != "none";
  }
  const std::string_view origin = request.header("Origin");
  const std::size_t slashes = origin.find("//");
  return !origin.empty() && (slashes == std::string_view::npos ||
                             !same_name(origin.substr(slashes + 2), request.header("Host")));
}

std::string decode_basic(std::string_view encoded) {
  std::optional<std::string> text = from_base64(encoded);
  if (!text) {
    throw UserError(ErrorCode::kUnauthenticated, "Basic authentication takes user:password in base64.");
  }
  return *std::move(text);
}

engine::CallerPtr sign_in(std::string_view authorization, std::string_view peer, engine::Access& access) {
  const auto [scheme, credentials] = http::cut_at(authorization, ' ');
  if (same_name(scheme, "Bearer")) {
    return access.sign_in_with_token(trimmed(credentials));
  }
  if (!same_name(scheme, "Basic")) {
    throw UserError(ErrorCode::kUnauthenticated, "Use Basic authentication, or a Bearer token.");
  }
  const std::string decoded = decode_basic(trimmed(credentials));
  const auto [user, password] = http::cut_at(decoded, ':');
  return access.sign_in(user, password, peer);
}

engine::CallerPtr resume(std::string_view session, engine::Access& access) {
  try {
    return access.resume_session(session);
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::kUnauthenticated) {
      throw;
    }
    return nullptr;
  }
}

}  // namespace

engine::CallerPtr authenticate(const http::Request& request, engine::Access& access) {
  const std::optional<std::string_view> session = request.cookie(kSessionCookie);
  if ((session || request.method != http::Method::kGet) && is_from_another_origin(request)) {
    throw UserError(
        ErrorCode::kForbidden,
        "This request came from a page of another site. If a proxy stands before the server, have "
        "it pass on the Host header.");
  }
  if (const std::string_view authorization = request.header("Authorization"); !authorization.empty()) {
    return sign_in(authorization, request.peer_address, access);
  }
  return session ? resume(*session, access) : nullptr;
}

}  // namespace cubit::server
