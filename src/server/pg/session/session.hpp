#pragma once

#include <optional>
#include <string>

#include "server/pg/session/cancellation.hpp"
#include "server/pg/session/executor.hpp"
#include "server/pg/session/sign_in.hpp"

namespace cubit::pg {

/// Answers the messages of a client that has signed in.
class Session {
 public:
  /// Greets the client. The arguments must outlive it.
  Session(net::Connection& connection, const server::Services& services, Catalogs& catalogs,
          Cancellations& cancellations, SignedIn client);

  /// Returns when the client leaves. Throws what ends the session otherwise.
  void serve();

 private:
  Message next_message();
  void answer(const Message& message);

  /// Runs `action`, under a Control that the client can cancel. A failure is reported, and returns false.
  template <class Action>
  bool attempt(Action&& action);

  void handle(const message::Query& query, Control& control);
  void handle(const message::Parse& parse, Control& control);
  void handle(const message::Bind& bind, Control& control);
  void handle(const message::Describe& describe, Control& control);
  void handle(const message::Close& close, Control& control);
  void handle(const message::Execute& execute, Control& control);
  static void handle(const message::FunctionCall& call, Control& control);

  /// Also sets the statement's inferred types.
  std::vector<sql::ResultColumn> describe_statement(Prepared& statement);
  void describe_portal(Portal& portal, Control& control);
  void report_ready();

  net::Connection& connection_;
  const server::Services& services_;
  Cancellations::Entry cancellation_;
  Settings settings_;
  Backend backend_;
  Executor executor_;
  std::string reported_application_;

  /// After a failure, messages are ignored up to the next Sync.
  bool skipping_ = false;

  /// A portal that is yet to be described. If it is executed next, as is usual, one binding does for both.
  std::optional<std::string> undescribed_;
};

}  // namespace cubit::pg
