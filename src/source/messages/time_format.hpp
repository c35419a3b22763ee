#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/time_pattern.hpp"
#include "base/type.hpp"

namespace cubit::source {

inline constexpr std::int64_t kMillisecondNanos = 1'000'000;
inline constexpr std::int64_t kDayNanos = kDay * kMillisecondNanos;

/// Rounds down, as times before 1970 need.
constexpr Int128 floor_divide(Int128 number, std::int64_t unit) {
  return (number / unit) - (number % unit < 0 ? 1 : 0);
}

constexpr bool holds_times(Type type) {
  return type.id == TypeId::kDate || (type.id >= TypeId::kTimestamp && type.id <= TypeId::kTimestampTz);
}

/// How messages spell a time. Whatever the format, ISO 8601 text is read too.
class TimeFormat {
 public:
  /// Numbers are milliseconds since 1970, but those so small that they are more likely seconds are refused.
  TimeFormat() = default;

  /// epoch_s, epoch_ms, epoch_us, epoch_ns, epoch_days, "days since DATE", julian_day, yyyyDDD, CYYDDD or a
  /// TimePattern. Throws UserError(kInvalidArgument).
  explicit TimeFormat(std::string_view text);

  /// Nanoseconds since 1970; nothing unless it is a time of the years 1 to 9999.
  std::optional<Int128> parse(std::string_view text) const;
  std::optional<Int128> parse(std::int64_t number) const;

 private:
  enum class Kind : std::uint8_t { kAssumed, kCount, kOrdinalDate, kPattern };

  std::optional<Int128> parse_count(std::string_view text) const;

  Kind kind_ = Kind::kAssumed;
  std::int64_t unit_ = kMillisecondNanos;
  Int128 origin_ = 0;
  int first_year_ = 0;  ///< Of an ordinal date: the year that is spelled 0.
  std::optional<TimePattern> pattern_;
};

}  // namespace cubit::source
