#pragma once

#include <fmt/core.h>

#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace cubit {

/// What went wrong, for programs and tests to match; people read the message.
enum class ErrorCode {
  kInvalidArgument,
  kInvalidDefinition,
  kInvalidSql,
  kUnsupported,
  kNotFound,
  kLimitExceeded,
  kBadSource,
  kSourceChanged,
  kDuplicateKey,
  kEvaluation,
  kOverflow,
  kNoCube,
  kNeedsForce,
  kSegmentOverlap,
  kConflict,
  kCorrupt,
  kNewerFormat,
  kIo,
  kCancelled,
  kUnauthenticated,  ///< The credentials are missing or wrong.
  kForbidden,        ///< They are right, but do not allow it.
  kTimeout,
  kBusy,         ///< Too much is being asked at once; the same request may succeed later.
  kUnavailable,  ///< A server that cubit depends on cannot be reached.
};

/// The code's stable spelling, such as "duplicate_key".
std::string_view name_of(ErrorCode code);

/// A failure that the user can act on. The message names the cause and the remedy.
class UserError : public std::runtime_error {
 public:
  template <class... Args>
  UserError(ErrorCode code, fmt::format_string<Args...> message, Args&&... args)
      : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)), code_(code) {}

  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

/// A bug in cubit.
class InternalError : public std::logic_error {
 public:
  explicit InternalError(std::string_view what, std::source_location where = std::source_location::current());
};

/// Throws InternalError unless `holds`. Always on, so keep it out of per-row loops.
inline void ensure(bool holds, std::string_view what,
                   std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    throw InternalError(what, where);
  }
}

}  // namespace cubit
