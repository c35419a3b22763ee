#include "server/pg/session/sign_in.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/access/access.hpp"
#include "server/base64.hpp"
#include "server/configuration/configuration.hpp"
#include "server/net/tls.hpp"
#include "server/pg/catalog/listing.hpp"
#include "server/pg/session/scram.hpp"
#include "server/pg/wire/replies.hpp"

namespace cubit::pg {
namespace {

enum class Step : std::uint8_t { kDone = 0, kCleartext = 3, kSasl = 10, kSaslContinue = 11, kSaslFinal = 12 };

struct Request {
  std::string user;
  std::string database;
  std::vector<std::pair<std::string, std::string>> settings;
};

std::string_view read_body(net::Connection& connection) {
  return connection.read(body_size(connection.read(4), kMaxSignInBytes));
}

void put_step(net::Connection& connection, Step step, std::string_view data = {}) {
  std::string& out = connection.output();
  put_reply(out, Reply::kAuthentication, [&] {
    put(out, static_cast<std::int32_t>(step));
    out += data;
  });
}

Reader ask(net::Connection& connection, Step step, std::string_view data = {}) {
  put_step(connection, step, data);
  connection.flush();
  if (connection.read(1) != "p") {
    throw Error(state::kProtocolViolation, "Expected a password.");
  }
  return Reader(read_body(connection));
}

/// From "-c name=value --name=value", where a backslash keeps a space from ending a word.
void add_options(std::string_view options, Request& request) {
  std::string word;
  for (std::size_t at = 0; at <= options.size(); ++at) {
    if (at < options.size() && options[at] != ' ') {
      at += options[at] == '\\' && at + 1 < options.size() ? 1 : 0;
      word += options[at];
      continue;
    }
    word.erase(0, word.starts_with("-c") || word.starts_with("--") ? 2 : 0);
    if (const std::size_t equals = word.find('='); equals != std::string::npos) {
      std::string name = lower_case(word.substr(0, equals));
      std::ranges::replace(name, '-', '_');
      request.settings.emplace_back(std::move(name), word.substr(equals + 1));
    }
    word.clear();
  }
}

Request read_request(const message::Startup& startup, std::string& out) {
  Request request;
  std::vector<std::string_view> extensions;
  for (const auto& [name, value] : startup.parameters) {
    if (name == "user") {
      request.user = value;
    } else if (name == "database") {
      request.database = value;
    } else if (name == "options") {
      add_options(value, request);
    } else if (name.starts_with("_pq_.")) {
      extensions.push_back(name);
    } else {
      request.settings.emplace_back(lower_case(name), value);
    }
  }
  if (startup.minor_version != 0 || !extensions.empty()) {
    put_reply(out, Reply::kNegotiateVersion, [&] {
      put<std::int32_t>(out, 3 << 16);
      put(out, static_cast<std::int32_t>(extensions.size()));
      std::ranges::for_each(extensions, [&](std::string_view name) { put_string(out, name); });
    });
  }
  if (request.user.empty()) {
    throw Error(state::kInvalidAuthorization, "The connection names no user.");
  }
  return request;
}

std::optional<Request> negotiate(net::Connection& connection, const net::TlsContext* tls,
                                 Cancellations& cancellations) {
  constexpr int kMaxMessages = 3;  // A request for each kind of encryption, and then the startup message.
  for (int count = 0; count < kMaxMessages; ++count) {
    const FirstMessage first = parse_first_message(read_body(connection));
    if (const auto* key = std::get_if<message::CancelRequest>(&first)) {
      cancellations.cancel(*key);
      return std::nullopt;
    }
    if (const auto* startup = std::get_if<message::Startup>(&first)) {
      if (tls != nullptr && !connection.encrypted()) {
        throw Error(state::kInvalidAuthorization,
                    "This server requires TLS. Connect with sslmode=require or verify-full.");
      }
      return read_request(*startup, connection.output());
    }
    const bool encrypts =
        std::holds_alternative<message::TlsRequest>(first) && tls != nullptr && !connection.encrypted();
    connection.flush(encrypts ? "S" : "N");
    if (encrypts) {
      connection.start_tls(*tls);
    }
  }
  throw Error(state::kProtocolViolation, "Expected a startup message.");
}

engine::CallerPtr sign_in_with_scram(net::Connection& connection, const server::Services& services,
                                     const std::string& user) {
  ScramExchange exchange(connection.encrypted() ? services.tls->end_point_hash() : "");
  Reader first = ask(connection, Step::kSasl, exchange.mechanisms());
  const std::string_view mechanism = first.string();
  const std::string_view client_first = first.bytes(first.get<std::uint32_t>());
  const engine::ScramChallenge challenge = services.access->scram_challenge(user);
  const std::string server_first =
      exchange.start(mechanism, client_first, challenge.salt, challenge.iterations);
  const std::string proof = exchange.finish(ask(connection, Step::kSaslContinue, server_first).rest());
  engine::ScramOutcome outcome =
      services.access->sign_in_with_scram(user, exchange.auth_message(), proof, connection.peer_address());
  put_step(connection, Step::kSaslFinal, "v=" + server::to_base64(outcome.server_signature));
  return std::move(outcome.caller);
}

/// A directory can check only the password itself. Everyone is then asked for it, so that the question does
/// not tell which users exist; but only where nobody else can read the answer.
bool asks_for_password(const net::Connection& connection, const server::Services& services) {
  const std::string& peer = connection.peer_address();
  const bool is_loopback = peer == "::1" || peer.starts_with("127.") || peer.starts_with("::ffff:127.");
  return services.configuration.access.ldap && (connection.encrypted() || is_loopback);
}

/// The message is the same for a project that does not exist and for one that is closed to the caller.
std::string choose_project(const server::Services& services, const engine::Caller& caller,
                           const Request& request) {
  const std::vector<std::string> projects = projects_open_to(services.engine, caller);
  const auto named = std::ranges::find_if(
      projects, [&](const std::string& name) { return same_name(name, request.database); });
  if (named != projects.end()) {
    return *named;
  }
  // What clients send when they were given no database.
  const bool names_none =
      request.database.empty() || request.database == request.user || request.database == "postgres";
  if (names_none && projects.size() == 1) {
    return projects.front();
  }
  throw Error(state::kUnknownDatabase, "There is no project '{:.100}' that {} may query. {}",
              request.database, caller.name(),
              projects.empty() ? "Ask an admin for a role in one."
                               : "Give one of these as the database: " + join(projects, ", ") + '.');
}

}  // namespace

std::optional<SignedIn> sign_in(net::Connection& connection, const server::Services& services,
                                Cancellations& cancellations) {
  connection.read_within(services.configuration.postgresql.request_timeout);
  std::optional<Request> request = negotiate(connection, services.tls, cancellations);
  if (!request) {
    return std::nullopt;
  }
  engine::CallerPtr caller =
      asks_for_password(connection, services)
          ? services.access->sign_in(request->user, ask(connection, Step::kCleartext).string(),
                                     connection.peer_address())
          : sign_in_with_scram(connection, services, request->user);
  put_step(connection, Step::kDone);
  std::string project = choose_project(services, *caller, *request);
  return SignedIn{std::move(caller), std::move(project), std::move(request->settings)};
}

}  // namespace cubit::pg
