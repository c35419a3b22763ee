#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "catalog/connection.hpp"

struct pg_conn;

namespace cubit::catalog::postgresql {

/// A connection through libpq, which is loaded on first use. It carries any bytes as text. For one thread at
/// a time. Failures are those of Connection.
class Session {
 public:
  using Visit = std::function<void(Row&)>;

  /// Connects only when first asked to run something.
  explicit Session(std::string url);

  /// For what does not depend on earlier statements: it connects afresh if the server has gone away since.
  /// Without parameters, `sql` may be several statements.
  void run_afresh(std::string_view sql, const Parameters& parameters = {}, const Visit& visit = {});

  void run(std::string_view sql, const Parameters& parameters = {}, const Visit& visit = {});

  /// Any thread may ask.
  bool is_away() const { return away_; }

 private:
  void connect();

  std::string url_;
  std::shared_ptr<pg_conn> connection_;
  std::atomic<bool> away_ = false;
  std::string refusal_;  ///< Why the last try to connect failed, which stands until `next_try_`.
  std::chrono::steady_clock::time_point next_try_;
};

}  // namespace cubit::catalog::postgresql
