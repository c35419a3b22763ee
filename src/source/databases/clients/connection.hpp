#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/control.hpp"
#include "source/databases/dialect.hpp"
#include "sql/feed.hpp"

namespace cubit::source::databases {

/// One column of a SELECT that is sent to a database.
struct Output {
  std::string sql;
  Type type;  ///< Of `sql`.
  std::string name = "of a result";

  /// What its text is parsed as, if the user has declared another type.
  std::optional<Type> declared;
  std::size_t longest = 0;  ///< The most characters that text can have, if that is known.

  Type wanted() const { return declared.value_or(type); }
};

struct Select {
  std::vector<Output> outputs;
  std::string from;  ///< All that follows the word FROM.
};

/// What a client needs to connect. It holds secrets.
struct Login {
  DialectPtr dialect;                                         ///< Null while that is still to be found out.
  std::vector<std::pair<std::string, std::string>> settings;  ///< In order, as the client spells them.
  bool uses_libpq = false;
  bool autocommit = false;
  unsigned timeout_seconds = 0;

  /// The error for what a client or a database said. It names the source and hides its secrets.
  std::function<UserError(std::string_view message)> failure;
};

/// One session with a database, for one thread at a time. Failures are UserError(kBadSource), and a Control
/// stops a call within moments.
class Connection {
 public:
  virtual ~Connection() = default;

  virtual void execute(const std::string& statement, Control& control) = 0;

  /// The connection and `control` must outlive the reader. If that ends before its rows do, the connection
  /// may be of no further use.
  virtual std::unique_ptr<sql::FeedReader> open(const Select& select, Control& control) = 0;
};

/// Fetches blocks of text through unixODBC.
std::unique_ptr<Connection> connect_with_odbc(Login login);

/// The name of the product that an ODBC login reaches.
std::string odbc_product(Login login);
std::vector<std::string> installed_odbc_drivers();

/// Reads PostgreSQL's binary COPY, which is several times as fast as its ODBC driver.
std::unique_ptr<Connection> connect_with_libpq(Login login);

}  // namespace cubit::source::databases
