#include "source/messages/time_format.hpp"

#include <array>
#include <chrono>

#include "base/error.hpp"
#include "base/parse.hpp"
#include "model/text/value.hpp"

namespace cubit::source {
namespace {

/// As milliseconds this is in 1973, and as seconds in the year 5138.
constexpr std::int64_t kLeastAssumedMilliseconds = 100'000'000'000;

/// Julian day 2,440,588 is 1970-01-01.
constexpr Int128 kFirstJulianDay = Int128{-2'440'588} * kDayNanos;

std::optional<Int128> in_calendar(Int128 nanoseconds) {
  const bool inside = nanoseconds >= Int128{kCalendar.start} * kMillisecondNanos &&
                      nanoseconds < Int128{kCalendar.end} * kMillisecondNanos;
  return inside ? std::optional(nanoseconds) : std::nullopt;
}

std::optional<Int128> ordinal_date(std::int64_t number, int first_year) {
  namespace chrono = std::chrono;
  constexpr std::int64_t kLastYear = 9999;
  const std::int64_t day = number % 1000;
  if (day < 1 || (number / 1000) + first_year > kLastYear) {
    return std::nullopt;
  }
  const chrono::year year(static_cast<int>(number / 1000) + first_year);
  if (day > (year.is_leap() ? 366 : 365)) {
    return std::nullopt;
  }
  return in_calendar(Int128{chrono::sys_days(year / 1 / 1).time_since_epoch().count() + day - 1} * kDayNanos);
}

std::optional<Int128> parse_with(std::string_view text, const TimePattern& pattern) {
  const std::optional<Moment> moment = parse_moment(text, pattern);
  return moment ? in_calendar(moment->nanoseconds) : std::nullopt;
}

}  // namespace

TimeFormat::TimeFormat(std::string_view text) : kind_(Kind::kCount), unit_(kDayNanos) {
  constexpr std::string_view kDaysSince = "days since ";
  constexpr auto kUnits =
      std::to_array<std::pair<std::string_view, std::int64_t>>({{"epoch_s", 1'000'000'000},
                                                                {"epoch_ms", kMillisecondNanos},
                                                                {"epoch_us", 1000},
                                                                {"epoch_ns", 1},
                                                                {"epoch_days", kDayNanos}});
  for (const auto& [name, unit] : kUnits) {
    if (text == name) {
      unit_ = unit;
      return;
    }
  }
  if (text == "julian_day") {
    origin_ = kFirstJulianDay;
  } else if (text.starts_with(kDaysSince)) {
    origin_ = Int128{parse_time(text.substr(kDaysSince.size()))} * kMillisecondNanos;
  } else if (text == "yyyyDDD" || text == "CYYDDD") {
    kind_ = Kind::kOrdinalDate;
    first_year_ = text == "CYYDDD" ? 1900 : 0;
  } else {
    kind_ = Kind::kPattern;
    try {
      pattern_.emplace(text);
    } catch (const UserError& error) {
      throw UserError(error.code(),
                      "{} Other formats are epoch_s, epoch_ms, epoch_us, epoch_ns, epoch_days, 'days since "
                      "DATE', julian_day, yyyyDDD and CYYDDD.",
                      error.what());
    }
  }
}

std::optional<Int128> TimeFormat::parse(std::int64_t number) const {
  switch (kind_) {
    case Kind::kPattern:
      return parse_with(std::to_string(number), *pattern_);
    case Kind::kOrdinalDate:
      return ordinal_date(number, first_year_);
    default:
      if (kind_ == Kind::kAssumed && number > 0 && number < kLeastAssumedMilliseconds) {
        return std::nullopt;
      }
      return in_calendar(origin_ + (Int128{number} * unit_));
  }
}

/// A number with a fraction or an exponent.
std::optional<Int128> TimeFormat::parse_count(std::string_view text) const {
  constexpr int kScale = 12;
  constexpr Int128 kOne = 1'000'000'000'000;
  std::optional<Numeral> numeral = parse_numeral(text, '.');
  if (numeral && !numeral->exponent) {
    numeral->fraction = numeral->fraction.substr(0, kScale);
  }
  const std::optional<Int128> scaled = numeral ? numeral->scaled(kScale) : std::nullopt;
  if (!scaled || *scaled / kOne != static_cast<std::int64_t>(*scaled / kOne)) {
    return std::nullopt;
  }
  const std::optional<Int128> whole = parse(static_cast<std::int64_t>(*scaled / kOne));
  // A Julian day with a fraction counts from noon, and a whole one names a date.
  const std::int64_t shift = origin_ == kFirstJulianDay ? kDayNanos / 2 : 0;
  return whole ? in_calendar(*whole + shift + (*scaled % kOne * unit_ / kOne)) : std::nullopt;
}

std::optional<Int128> TimeFormat::parse(std::string_view text) const {
  std::optional<Int128> time;
  if (pattern_) {
    time = parse_with(text, *pattern_);
  } else if (const std::optional number = parse_number<std::int64_t>(text)) {
    return parse(*number);
  } else if (kind_ != Kind::kOrdinalDate) {
    time = parse_count(text);
  }
  return time ? time : parse_with(text, iso_dates());
}

}  // namespace cubit::source
