#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>
#include <utility>

#include "base/error.hpp"

namespace cubit::pg {

/// The SQLSTATEs that are raised by name.
namespace state {
inline constexpr std::string_view kWarning = "01000";
inline constexpr std::string_view kProtocolViolation = "08P01";
inline constexpr std::string_view kUnsupported = "0A000";
inline constexpr std::string_view kOutOfRange = "22003";
inline constexpr std::string_view kInvalidValue = "22023";
inline constexpr std::string_view kInvalidText = "22P02";
inline constexpr std::string_view kInvalidBinary = "22P03";
inline constexpr std::string_view kReadOnly = "25006";
inline constexpr std::string_view kNoTransaction = "25P01";
inline constexpr std::string_view kFailedTransaction = "25P02";
inline constexpr std::string_view kUnknownStatement = "26000";
inline constexpr std::string_view kInvalidAuthorization = "28000";
inline constexpr std::string_view kUnknownPortal = "34000";
inline constexpr std::string_view kUnknownSavepoint = "3B001";
inline constexpr std::string_view kUnknownDatabase = "3D000";
inline constexpr std::string_view kSyntax = "42601";
inline constexpr std::string_view kUnknownObject = "42704";
inline constexpr std::string_view kDuplicatePortal = "42P03";
inline constexpr std::string_view kDuplicateStatement = "42P05";
inline constexpr std::string_view kTooManyConnections = "53300";
inline constexpr std::string_view kLimit = "54000";
inline constexpr std::string_view kCancelled = "57014";
inline constexpr std::string_view kShutdown = "57P01";
inline constexpr std::string_view kInternal = "XX000";
}  // namespace state

/// A failure for which the protocol has a closer SQLSTATE than an ErrorCode gives.
class Error : public UserError {
 public:
  /// `state` must be a constant.
  template <class... Args>
  Error(std::string_view state, fmt::format_string<Args...> message, Args&&... args)
      : UserError(ErrorCode::kInvalidArgument, message, std::forward<Args>(args)...), state_(state) {}

  std::string_view state() const { return state_; }

 private:
  std::string_view state_;
};

/// The columns that a prepared statement was described with no longer fit its rows.
class StaleStatement : public Error {
 public:
  StaleStatement()
      : Error(state::kUnsupported, "The statement's result has changed its types. Prepare it again.") {}
};

std::string_view state_of(const std::exception& error);

}  // namespace cubit::pg
