#pragma once

#include <memory>
#include <string>

#include "model/definition.hpp"
#include "source/databases/clients/connection.hpp"

namespace cubit::source::databases {

/// A database as a source's settings describe it now: its secrets are read, and its dialect is known.
/// Failures are UserError(kBadSource), and show no secret.
class Endpoint {
 public:
  /// It connects only if nothing else tells the dialect.
  explicit Endpoint(const SourceDefinition& source);

  const std::string& name() const { return name_; }
  const DatabaseDialect& dialect() const { return *login_.dialect; }
  const Login& login() const { return login_; }

  /// How many connections may read one table at once.
  std::size_t connections() const { return connections_; }

  /// In a transaction that has run the dialect's `begin`.
  std::unique_ptr<Connection> connect(Control& control) const;

  /// One that may write, and commits each statement. Only the conformance test does.
  std::unique_ptr<Connection> connect_to_write() const;

 private:
  std::string name_;
  std::string masked_url_;
  Login login_;
  std::size_t connections_ = 4;
};

}  // namespace cubit::source::databases
