#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "server/net/connection.hpp"
#include "server/pg/session/backend.hpp"

namespace cubit::pg {

/// Runs one session's statements, and keeps what they act on: prepared statements, portals and the
/// transaction. Nothing is ever written, so a transaction only bounds the lives of settings and cursors.
/// Failures are UserErrors, after which the caller calls `fail`.
class Executor {
 public:
  /// The arguments must outlive it.
  Executor(net::Connection& connection, Backend& backend, Settings& settings)
      : connection_(connection), backend_(backend), settings_(settings) {}

  /// An empty name replaces the unnamed one.
  void add_statement(std::string_view name, std::shared_ptr<Prepared> statement);

  /// Notes the types of the result that the client has heard of.
  void promise(Prepared& statement, std::vector<WireType> types);

  void add_portal(std::string_view name, Portal portal);
  const std::shared_ptr<Prepared>& find_statement(std::string_view name) const;
  std::shared_ptr<Portal> find_portal(std::string_view name) const;
  void close_statement(std::string_view name);
  void close_portals_of(std::string_view statement);
  void close_portal(std::string_view name);

  /// Of a portal whose statement returns rows.
  std::vector<sql::ResultColumn> columns_of(Portal& portal, Control& control);

  /// Sends up to `max_rows` more rows, or all if that is 0, and how it ended; first a description, if asked
  /// to.
  void execute(Portal& portal, std::uint64_t max_rows, bool describes, Control& control);

  void set(const std::string& name, const std::optional<std::string>& value, bool local);

  /// Throws if the transaction has failed, unless `command` is one that ends that.
  void admit(const Command& command) const;
  void fail() { has_failed_ = in_transaction(); }

  /// Ends what lasts only until the client's next request, and returns the status for ReadyForQuery.
  char settle();

 private:
  /// The start of a transaction, or a savepoint in it.
  struct Mark {
    std::string name;
    Settings::Values settings;
    std::uint64_t next_portal = 0;
    std::size_t bytes = 0;  ///< Of this and the marks before it.
  };

  void count(Prepared& statement, std::size_t more_bytes);
  bool in_transaction() const { return !marks_.empty(); }
  void require_room(std::string_view name, std::size_t bytes) const;
  void send_rows(Portal& portal, std::uint64_t max_rows, bool describes, Control& control);
  Producer start(Portal& portal);
  RowStream& stream_of(Portal& portal);
  void warn(const std::vector<std::string>& warnings);

  /// Returns the tag with which it completes.
  std::string perform(Portal& portal, Control& control);
  void declare(Portal& portal, Control& control);
  void close_cursors(const std::string& name);
  void deallocate(const std::string& name);
  void add_mark(const std::string& name);
  std::size_t savepoint(const std::string& name) const;
  void roll_back_to(std::size_t mark);
  std::string end_transaction(const Command& command);
  void require_transaction() const;

  net::Connection& connection_;
  Backend& backend_;
  Settings& settings_;
  std::map<std::string, std::shared_ptr<Prepared>, std::less<>> statements_;
  std::size_t statement_bytes_ = 0;
  std::map<std::string, std::shared_ptr<Portal>, std::less<>> portals_;
  std::uint64_t next_portal_ = 0;
  std::vector<Mark> marks_;
  bool has_failed_ = false;
};

}  // namespace cubit::pg
