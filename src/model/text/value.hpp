#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time_pattern.hpp"
#include "base/type.hpp"

/// Typed values from the text of a file. Unlike a SQL cast, nothing here rounds, cuts or guesses.
namespace cubit {

/// Which of '.' and ',' comes before a number's fraction; the other may group its thousands.
/// The numbers are stored, so add new ones at the end.
enum class DecimalMark : std::uint8_t {
  kLikelyPoint,  ///< Nothing has told yet: 1.234 has a fraction, and a number with a comma is refused.
  kUnknown,      ///< The same, but 1.234 is refused too.
  kPoint,
  kComma,
};

/// A number, taken apart.
struct Numeral {
  /// Its value times ten to the `scale`, if that is whole and fits.
  std::optional<Int128> scaled(int scale) const;

  /// The nearest double, if it is in range.
  std::optional<double> nearest() const;

  /// Whether a double has all its digits.
  bool fits_double() const;

  bool negative = false;
  std::string_view whole;  ///< With any marks between its thousands.
  std::string_view fraction;
  int whole_digits = 0;
  std::optional<int> exponent;
  bool has_mark = false;  ///< Whether it has a decimal mark.
  bool is_code = false;   ///< Whether it may as well be a code: 007, +4930123456, 555 123, (3).
};

/// `mark` is the decimal mark.
std::optional<Numeral> parse_numeral(std::string_view text, char mark);

/// NaN or an infinity, in any of their usual spellings.
std::optional<double> parse_non_finite(std::string_view text);

/// Nanoseconds since midnight, from "8:30", "08:30:15.250" or "8:30 PM".
std::optional<std::int64_t> parse_clock(std::string_view text);

/// A date and perhaps a time of day, with or without a zone.
struct Moment {
  Int128 nanoseconds = 0;  ///< Since 1970, in UTC.
  bool has_clock = false;
  std::optional<int> offset_minutes;
};

/// `pattern` spells the date, or all of it. A time of day and a zone may follow.
std::optional<Moment> parse_moment(std::string_view text, const TimePattern& pattern);

/// Year, month and day with dashes, which every column of dates may use.
const TimePattern& iso_dates();

/// Without spaces around it.
std::string_view trimmed(std::string_view text);

/// Whether trimmed `text` is a usual way to write "no value", such as NA, NULL or \N.
bool means_nothing(std::string_view text);

/// How a column's values are written.
struct Spelling {
  DecimalMark mark = DecimalMark::kLikelyPoint;
  std::optional<TimePattern> dates;

  /// Whether the user chose the type. If so, 007 is 7, yes is true, and a double may round.
  bool declared = false;
};

/// Whether `parse_value` reads this type: a boolean, number, date, time or timestamp.
constexpr bool has_text_form(Type type) {
  return type.id >= TypeId::kBoolean && type.id <= TypeId::kTimestampTz;
}

/// NULL if `text` means nothing; no value at all if `type` cannot hold what it says.
std::optional<Value> parse_value(std::string_view text, Type type, const Spelling& spelling);

/// The error message for a value that `parse_value` refused.
std::string describe_misfit(std::string_view file, std::string_view column, std::string_view text, Type type,
                            const Spelling& spelling);

/// The error message for a file that lacks a column of its table.
std::string describe_missing(std::string_view file, std::string_view column);

/// `text` in quotes, cut short and without control characters, for a message.
std::string excerpt(std::string_view text);

}  // namespace cubit
