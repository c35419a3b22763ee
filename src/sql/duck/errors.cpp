#include "sql/duck/errors.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace cubit::sql {
namespace {

/// The readers report bad contents under the same exception types as a failed expression.
bool blames_a_file(std::string_view message) {
  static constexpr std::array<std::string_view, 7> kSigns = {"  file = ", "Parquet", "file \"",      "file '",
                                                             "File \"",   "File '",  "sniffing file"};
  return std::ranges::any_of(kSigns,
                             [&](std::string_view sign) { return message.find(sign) != message.npos; });
}

bool nests_too_deeply(std::string_view message) {
  return message.starts_with("Max expression depth limit") || message.starts_with("memory exhausted at");
}

ErrorCode code_of(const duckdb::ErrorData& error, ErrorCode otherwise) {
  switch (error.Type()) {
    case duckdb::ExceptionType::INTERRUPT:
      return ErrorCode::kCancelled;
    case duckdb::ExceptionType::OUT_OF_MEMORY:
    case duckdb::ExceptionType::OBJECT_SIZE:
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
  if (error.Type() == duckdb::ExceptionType::OUT_OF_MEMORY) {
    return fmt::format("The statement needs more memory than it may use: {}. Allow more with --memory.",
                       message.substr(0, message.find('\n')));
  }
  if (nests_too_deeply(message)) {
    return "The statement is past the limit of 1,000 levels of nesting, to which each operator, subquery, "
           "view, join "
           "and UNION of a chain adds. Simplify it.";
  }
  // The last two are advice that needs statements which cubit does not take.
  for (const std::string_view appendix : {"\n\nLINE ", "\n\nStack Trace:", "\nThis error signals",
                                          "\n\nUse \"SET ", "\n\nPlease try installing"}) {
    message = message.substr(0, message.find(appendix));
  }
  message = message.substr(0, message.find_last_not_of(" \n\t") + 1);
  const bool is_bug = error.Type() == duckdb::ExceptionType::INTERNAL;
  return (is_bug ? "The SQL engine failed on this statement: " : "") + std::string(message);
}

std::string detail_of(const duckdb::ErrorData& error, const std::string& key) {
  const auto found = error.ExtraInfo().find(key);
  return found == error.ExtraInfo().end() ? "" : found->second;
}

int lines_before(const duckdb::ErrorData& error, std::string_view sql) {
  const std::string position = detail_of(error, "position");
  // The grammar counts characters; all that comes after it counts bytes.
  const bool counts_characters = detail_of(error, "error_subtype") == "SYNTAX_ERROR";
  std::size_t left = position.empty() ? 0 : std::stoull(position);
  int lines = 0;
  for (std::size_t at = 0; at < sql.size() && left > 0; ++at) {
    const bool continues_a_character = (static_cast<unsigned char>(sql[at]) & 0xC0) == 0x80;
    left -= counts_characters && continues_a_character ? 0 : 1;
    lines += sql[at] == '\n' ? 1 : 0;
  }
  return lines;
}

UserError user_error(const duckdb::ErrorData& error, ErrorCode otherwise) {
  return {code_of(error, otherwise), "{}", message_of(error)};
}

}  // namespace cubit::sql
