#pragma once

#include <memory>

#include "server/net/listener.hpp"
#include "server/services.hpp"

/// PostgreSQL's protocol, as docs/postgresql.md describes it.
///
/// wire/ reads and writes messages, and values/ what is in them. language/ tells the statements that manage a
/// session from queries, and respells those. catalog/ imitates pg_catalog. session/ holds a conversation.
namespace cubit::pg {

/// `services` must outlive it.
std::unique_ptr<net::Protocol> make_protocol(const server::Services& services);

}  // namespace cubit::pg
