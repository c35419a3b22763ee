#include "catalog/postgresql/session.hpp"

#include <algorithm>
#include <vector>

#include "base/remote/libpq.hpp"
#include "catalog/driver.hpp"
#include "catalog/unreachable.hpp"

namespace cubit::catalog::postgresql {
namespace {

// Paths and statements may hold any bytes. As LATIN1 all are characters, but for zero, which takes two.
constexpr char kEscape = '\1';

std::string encoded(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    if (byte == 0 || byte == kEscape) {
      text += {kEscape, static_cast<char>(byte + 1)};
    } else {
      text += byte;
    }
  }
  return text;
}

void decode(std::string_view text, std::string& bytes) {
  bytes = text;
  for (auto at = bytes.find(kEscape); at != std::string::npos; at = bytes.find(kEscape, at + 1)) {
    bytes.replace(at, 2, 1, static_cast<char>(bytes[at + 1] - 1));
  }
}

/// No message shows the URL until it is known to hold no secret.
void check(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      libpq().PQconninfoParse(url.c_str(), nullptr), libpq().PQconninfoFree);
  if (!options) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "The metastore's URL is malformed. Write it as postgresql://USER@HOST:PORT/DATABASE.");
  }
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr && std::string_view(option->keyword).ends_with("password")) {
      throw UserError(
          ErrorCode::kInvalidArgument,
          "The metastore's URL has a password, which all who share the home could read. Give it in "
          "PGPASSWORD or ~/.pgpass instead.");
    }
  }
}

std::string last_failure(const PGconn* connection) {
  const std::string_view message = libpq().PQerrorMessage(connection);
  return std::string(message.substr(0, message.find('\n')));
}

[[noreturn]] void fail(const PGconn* connection, const PGresult* result) {
  const char* field = libpq().PQresultErrorField(result, PG_DIAG_SQLSTATE);
  const std::string_view state = field == nullptr ? "08" : field;
  // The connection, the server's shutdown, or its end of a transaction that lay idle.
  if (libpq().PQstatus(connection) != CONNECTION_OK || state.starts_with("08") || state.starts_with("57P") ||
      state == "25P03") {
    throw Unreachable(last_failure(connection));
  }
  if (state == "55P03") {
    throw UserError(ErrorCode::kConflict,
                    "Another process has kept the metastore locked for {} s. Try again.", kLockWait.count());
  }
  throw UserError(ErrorCode::kIo, "Cannot use the metastore in PostgreSQL: {}.{}",
                  libpq().PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY),
                  state == "42P01" ? " If it has been moved, start this process again." : "");
}

}  // namespace

Session::Session(std::string url) : url_(std::move(url)) { check(url_); }

void Session::connect() {
  // Callers take turns, and must not each wait out the timeout.
  if (std::chrono::steady_clock::now() < next_try_) {
    throw Unreachable(refusal_);
  }
  // The URL overrides what comes before it. Of several hosts, the first may be a standby by now.
  connection_ =
      libpq().connect({{"fallback_application_name", "cubit"},
                       {"connect_timeout", "5"},
                       {"tcp_user_timeout", "10000"},
                       {"keepalives_idle", "5"},
                       {"keepalives_interval", "2"},
                       {"target_session_attrs", url_.find(',') == std::string::npos ? "" : "read-write"},
                       {"dbname", url_},
                       {"client_encoding", "LATIN1"}},
                      /*expands_url=*/true);
  away_ = libpq().PQstatus(connection_.get()) != CONNECTION_OK;
  if (away_) {
    refusal_ = last_failure(connection_.get());
    next_try_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
    throw Unreachable(refusal_);
  }
  // A node that stalls in a transaction would keep every other from writing. A commit that a crash could
  // still undo would bring back segments whose files are gone.
  run(
      fmt::format("SET idle_in_transaction_session_timeout = '10s'; SET tcp_user_timeout = '10s'; "
                  "SET default_transaction_isolation = 'read committed'; SET lock_timeout = '{}s'; "
                  "SELECT set_config('synchronous_commit', 'on', false) WHERE "
                  "current_setting('synchronous_commit') = 'off'",
                  kLockWait.count()));
}

void Session::run_afresh(std::string_view sql, const Parameters& parameters, const Visit& visit) {
  if (libpq().PQstatus(connection_.get()) == CONNECTION_OK) {
    try {
      run(sql, parameters, visit);
      return;
    } catch (const Unreachable&) {  // NOLINT(bugprone-empty-catch): it may have come back meanwhile.
    }
  }
  connect();
  run(sql, parameters, visit);
}

void Session::run(std::string_view sql, const Parameters& parameters, const Visit& visit) {
  if (!connection_) {
    connect();
  }
  std::vector<std::string> texts;
  std::vector<const char*> values;
  texts.reserve(parameters.size());
  values.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    values.push_back(texts.emplace_back(encoded(parameter.text)).c_str());
  }
  const std::string numbered = with_numbered_placeholders(sql, "$");
  const std::unique_ptr<PGresult, void (*)(PGresult*)> result(
      values.empty()
          ? libpq().PQexec(connection_.get(), numbered.c_str())
          : libpq().PQexecParams(connection_.get(), numbered.c_str(), static_cast<int>(values.size()),
                                 nullptr, values.data(), nullptr, nullptr, 0),
      libpq().PQclear);
  if (const ExecStatusType status = libpq().PQresultStatus(result.get());
      status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) {
    fail(connection_.get(), result.get());
  }
  std::vector<std::string> cells(libpq().PQnfields(result.get()));
  for (int index = 0; visit && index < libpq().PQntuples(result.get()); ++index) {
    for (int column = 0; std::string & cell : cells) {
      decode(libpq().PQgetvalue(result.get(), index, column++), cell);
    }
    Row row(cells);
    visit(row);
  }
}

}  // namespace cubit::catalog::postgresql
