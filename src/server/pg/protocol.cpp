#include "server/pg/protocol.hpp"

#include "server/configuration/configuration.hpp"
#include "server/log.hpp"
#include "server/pg/session/session.hpp"
#include "server/pg/wire/replies.hpp"

namespace cubit::pg {
namespace {

class Protocol final : public net::Protocol {
 public:
  explicit Protocol(const server::Services& services) : services_(services) {}

  void serve(net::Connection& connection) override {
    try {
      if (std::optional<SignedIn> client = sign_in(connection, services_, cancellations_)) {
        connection.set_activity(net::Activity::kBusy);
        connection.set_write_timeout(services_.configuration.postgresql.write_timeout);
        Session(connection, services_, catalogs_, cancellations_, *std::move(client)).serve();
      }
    } catch (const net::TimedOut&) {
      refuse(connection, Error(state::kProtocolViolation, "A message did not arrive in time."));
    } catch (const UserError& error) {
      refuse(connection, error);
    }
  }

  std::string refusal_when_full() const override {
    std::string out;
    put_error(out, Error(state::kTooManyConnections, "The server has too many connections. Try again later."),
              /*fatal=*/true);
    return out;
  }

 private:
  static void refuse(net::Connection& connection, const UserError& error) {
    server::log(server::LogLevel::kDebug, "Closing the connection of {}: {}", connection.peer_address(),
                error.what());
    connection.set_activity(net::Activity::kExpendable);
    put_error(connection.output(), error, /*fatal=*/true);
    connection.flush_and_close();
  }

  const server::Services& services_;
  Catalogs catalogs_;
  Cancellations cancellations_;
};

}  // namespace

std::unique_ptr<net::Protocol> make_protocol(const server::Services& services) {
  return std::make_unique<Protocol>(services);
}

}  // namespace cubit::pg
