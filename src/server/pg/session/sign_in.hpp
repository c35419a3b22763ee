#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/access/caller.hpp"
#include "server/net/connection.hpp"
#include "server/pg/session/cancellation.hpp"
#include "server/services.hpp"

namespace cubit::pg {

struct SignedIn {
  engine::CallerPtr caller;
  std::string project;                                        ///< One that the caller may query.
  std::vector<std::pair<std::string, std::string>> settings;  ///< Those that the client asked for.
};

/// Takes a new connection through TLS and authentication. Gives nothing if it only came to cancel a
/// statement. Throws UserError if it is refused.
std::optional<SignedIn> sign_in(net::Connection& connection, const server::Services& services,
                                Cancellations& cancellations);

}  // namespace cubit::pg
