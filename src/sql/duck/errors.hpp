#pragma once

#include <exception>
#include <optional>
#include <string>

#include "base/error.hpp"
#include "sql/duck/duckdb.hpp"

namespace cubit::sql {

/// DuckDB's message without its wrapping: no JSON, no excerpt of the query, no stack trace.
std::string message_of(const duckdb::ErrorData& error);

/// The offset in the SQL text at which the error lies, if DuckDB knows it.
std::optional<std::size_t> position_of(const duckdb::ErrorData& error);

/// `error` under the code for its cause. `otherwise` is for what the SQL itself did wrong.
UserError user_error(const duckdb::ErrorData& error, ErrorCode otherwise);

/// Runs `action`. Our own exceptions pass; for any other, throws what `convert(ErrorData)` returns.
template <class Action, class Convert>
decltype(auto) converting_errors(Action&& action, Convert&& convert) {
  try {
    return action();
  } catch (const UserError&) {
    throw;
  } catch (const InternalError&) {
    throw;
  } catch (const std::exception& error) {
    throw convert(duckdb::ErrorData(error));
  }
}

/// Runs `action`, turning DuckDB's exceptions into `user_error(..., otherwise)`.
template <class Action>
decltype(auto) guarded(ErrorCode otherwise, Action&& action) {
  return converting_errors(
      action, [otherwise](const duckdb::ErrorData& error) { return user_error(error, otherwise); });
}

}  // namespace cubit::sql
