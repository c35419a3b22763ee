#pragma once

#include <string_view>

#include "engine/access/access.hpp"
#include "server/http/request.hpp"

namespace cubit::server {

inline constexpr std::string_view kSessionCookie = "JSESSIONID";

/// Who sent a request, by its Authorization header (Basic or Bearer) or else its session cookie. Null if it
/// has neither, or only a session that has ended. Throws UserError: as Access does, and kForbidden if a
/// browser sent it for another site and it has a session or could change something.
engine::CallerPtr authenticate(const http::Request& request, engine::Access& access);

}  // namespace cubit::server
