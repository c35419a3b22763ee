#include "base/error.hpp"

namespace cubit {

std::string_view name_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalidArgument:
      return "invalid_argument";
    case ErrorCode::kInvalidDefinition:
      return "invalid_definition";
    case ErrorCode::kInvalidSql:
      return "invalid_sql";
    case ErrorCode::kUnsupported:
      return "unsupported";
    case ErrorCode::kNotFound:
      return "not_found";
    case ErrorCode::kLimitExceeded:
      return "limit_exceeded";
    case ErrorCode::kBadSource:
      return "bad_source";
    case ErrorCode::kSourceChanged:
      return "source_changed";
    case ErrorCode::kDuplicateKey:
      return "duplicate_key";
    case ErrorCode::kEvaluation:
      return "evaluation";
    case ErrorCode::kOverflow:
      return "overflow";
    case ErrorCode::kNoCube:
      return "no_cube";
    case ErrorCode::kNeedsForce:
      return "needs_force";
    case ErrorCode::kSegmentOverlap:
      return "segment_overlap";
    case ErrorCode::kConflict:
      return "conflict";
    case ErrorCode::kCorrupt:
      return "corrupt";
    case ErrorCode::kNewerFormat:
      return "newer_format";
    case ErrorCode::kIo:
      return "io";
    case ErrorCode::kCancelled:
      return "cancelled";
    case ErrorCode::kUnauthenticated:
      return "unauthenticated";
    case ErrorCode::kForbidden:
      return "forbidden";
    case ErrorCode::kTimeout:
      return "timeout";
    case ErrorCode::kBusy:
      return "busy";
    case ErrorCode::kUnavailable:
      return "unavailable";
  }
  throw InternalError("an error code has no name");
}

InternalError::InternalError(std::string_view what, std::source_location where)
    : std::logic_error(fmt::format("Internal error: {} ({}:{}). This is a bug in cubit; please report it.",
                                   what, where.file_name(), where.line())) {}

}  // namespace cubit
