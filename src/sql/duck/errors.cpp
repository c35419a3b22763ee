#include "sql/duck/errors.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace cubit::sql {
namespace {

/// The readers report bad contents under the same exception types as a failed expression.
bool blames_a_file(std::string_view message) {
  static constexpr std::array<std::string_view, 7> kSigns = {"CSV Error", "Parquet", "file \"",      "file '",
                                                             "File \"",   "File '",  "sniffing file"};
  return std::ranges::any_of(kSigns,
                             [&](std::string_view sign) { return message.find(sign) != message.npos; });
}

ErrorCode code_of(const duckdb::ErrorData& error, ErrorCode otherwise) {
  switch (error.Type()) {
    case duckdb::ExceptionType::INTERRUPT:
      return ErrorCode::kCancelled;
    case duckdb::ExceptionType::OUT_OF_MEMORY:
      return ErrorCode::kLimitExceeded;
    case duckdb::ExceptionType::IO:
    case duckdb::ExceptionType::INVALID:  // Not DuckDB's own exception, but a decoder's.
      return ErrorCode::kBadSource;
    case duckdb::ExceptionType::INVALID_INPUT:
    case duckdb::ExceptionType::CONVERSION:
      return blames_a_file(error.RawMessage()) ? ErrorCode::kBadSource : otherwise;
    default:
      return otherwise;
  }
}

}  // namespace

std::string message_of(const duckdb::ErrorData& error) {
  if (error.Type() == duckdb::ExceptionType::INTERRUPT) {
    return "Cancelled.";
  }
  std::string_view message = error.RawMessage();
  for (const std::string_view appendix : {"\n\nLINE ", "\n\nStack Trace:", "\nThis error signals"}) {
    message = message.substr(0, message.find(appendix));
  }
  message = message.substr(0, message.find_last_not_of(" \n\t") + 1);
  const bool is_bug = error.Type() == duckdb::ExceptionType::INTERNAL;
  return (is_bug ? "The SQL engine failed on this statement: " : "") + std::string(message);
}

std::optional<std::size_t> position_of(const duckdb::ErrorData& error) {
  const auto position = error.ExtraInfo().find("position");
  if (position == error.ExtraInfo().end()) {
    return std::nullopt;
  }
  return std::stoull(position->second);
}

UserError user_error(const duckdb::ErrorData& error, ErrorCode otherwise) {
  return {code_of(error, otherwise), "{}", message_of(error)};
}

}  // namespace cubit::sql
