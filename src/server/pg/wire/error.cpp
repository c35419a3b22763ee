#include "server/pg/wire/error.hpp"

#include <array>

namespace cubit::pg {
namespace {

struct Sign {
  std::string_view words;
  std::string_view state;
};

/// Tools tell these apart, and the SQL engine does so only in words.
constexpr auto kSigns = std::to_array<Sign>({
    {"syntax error", state::kSyntax},
    {"unterminated", state::kSyntax},
    {"There is no table", "42P01"},
    {"is not in that schema", "42P01"},
    {"Referenced table", "42P01"},
    {"Referenced column", "42703"},
    {"does not have a column", "42703"},
    {"Function with name", "42883"},
    {"No function matches", "42883"},
    {"GROUP BY clause", "42803"},
    {"Ambiguous reference", "42702"},
    {"is not available", "42501"},
    {"Division by zero", "22012"},
    {"Could not convert", state::kInvalidText},
    {"field format", "22007"},
    {"Overflow", state::kOutOfRange},
    {"out of range", state::kOutOfRange},
});

std::string_view state_by_words(std::string_view message, std::string_view otherwise) {
  for (const Sign& sign : kSigns) {
    if (message.find(sign.words) != std::string_view::npos) {
      return sign.state;
    }
  }
  return otherwise;
}

std::string_view state_by_code(const UserError& error) {
  switch (error.code()) {
    case ErrorCode::kInvalidSql:
      return state_by_words(error.what(), "42000");
    case ErrorCode::kEvaluation:
      return state_by_words(error.what(), "22000");
    case ErrorCode::kInvalidArgument:
      return state::kInvalidValue;
    case ErrorCode::kOverflow:
      return state::kOutOfRange;
    case ErrorCode::kUnsupported:
      return state::kUnsupported;
    case ErrorCode::kNotFound:
      return state::kUnknownObject;
    case ErrorCode::kLimitExceeded:
      return state::kLimit;
    case ErrorCode::kCancelled:
    case ErrorCode::kTimeout:
      return state::kCancelled;
    case ErrorCode::kUnauthenticated:
      return "28P01";
    case ErrorCode::kForbidden:
      return "42501";
    case ErrorCode::kBusy:
      return "53000";
    case ErrorCode::kBadSource:
    case ErrorCode::kIo:
      return "58030";
    case ErrorCode::kCorrupt:
      return "XX001";
    default:
      return "55000";
  }
}

}  // namespace

std::string_view state_of(const std::exception& error) {
  if (const auto* own = dynamic_cast<const Error*>(&error)) {
    return own->state();
  }
  const auto* coded = dynamic_cast<const UserError*>(&error);
  return coded == nullptr ? state::kInternal : state_by_code(*coded);
}

}  // namespace cubit::pg
