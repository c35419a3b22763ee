#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "sql/duck/duckdb.hpp"

namespace cubit::sql {

/// DuckDB's message without its wrapping: no JSON, no excerpt of the query, no stack trace.
std::string message_of(const duckdb::ErrorData& error);

/// One of the facts that DuckDB attaches to an error, or the empty string.
std::string detail_of(const duckdb::ErrorData& error, const std::string& key);

/// How many lines of `sql` come before the error; 0 if DuckDB does not know.
int lines_before(const duckdb::ErrorData& error, std::string_view sql);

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
