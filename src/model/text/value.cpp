#include "model/text/value.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/powers_of_ten.hpp"
#include "base/text.hpp"
#include "model/text/encoding.hpp"

namespace cubit {
namespace {

constexpr std::int64_t kSecondNanos = 1'000'000'000;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool consume(std::string_view& text, char letter) {
  const bool found = text.starts_with(letter);
  text.remove_prefix(found ? 1 : 0);
  return found;
}

bool consume(std::string_view& text, std::string_view letter) {
  const bool found = text.starts_with(letter);
  text.remove_prefix(found ? letter.size() : 0);
  return found;
}

std::string_view take_digits(std::string_view& text) {
  const auto count = static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

/// Removes a leading sign, and tells whether it was a minus.
bool consume_sign(std::string_view& text) {
  return !consume(text, '+') && (consume(text, '-') || consume(text, "\u2212"));
}

/// Removes the brackets of (7.50) or the minus of 7.50-.
bool consume_ledger_minus(std::string_view& text) {
  const bool found = text.ends_with('-') || (text.ends_with(')') && consume(text, '('));
  text.remove_suffix(found ? 1 : 0);
  return found;
}

bool consume_thousands_mark(std::string_view& text, char decimal_mark) {
  return consume(text, decimal_mark == '.' ? ',' : '.') || consume(text, ' ') || consume(text, '\'') ||
         consume(text, "\u00A0") || consume(text, "\u202F");
}

bool is_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return same_name(text, word); });
}

std::optional<std::int64_t> consume_clock(std::string_view& text) {
  constexpr int kMissing = 99;
  int hour = consume_digits(text, 1, 2).value_or(kMissing);
  const int minute = consume(text, ':') ? consume_digits(text, 2, 2).value_or(kMissing) : kMissing;
  const int second = consume(text, ':') ? consume_digits(text, 2, 2).value_or(kMissing) : 0;
  const std::optional<Int128> nanos =
      Numeral{.fraction = consume(text, '.') ? take_digits(text) : std::string_view()}.scaled(9);
  if (const std::string_view rest = trimmed(text); is_any(rest.substr(0, 2), {"AM", "PM"})) {
    hour = hour < 1 || hour > 12 ? kMissing : hour % 12 + (same_name(rest.substr(0, 2), "PM") ? 12 : 0);
    text = rest.substr(2);
  }
  if (hour > 23 || minute > 59 || second > 59 || !nanos) {
    return std::nullopt;
  }
  return ((hour * 60 + minute) * 60 + second) * kSecondNanos + static_cast<std::int64_t>(*nanos);
}

/// Minutes east of UTC.
std::optional<int> parse_zone(std::string_view text) {
  if (is_any(text, {"Z", "UTC", "GMT"})) {
    return 0;
  }
  if (!text.starts_with('+') && !text.starts_with('-')) {
    return std::nullopt;
  }
  const int sign = consume_sign(text) ? -1 : 1;
  const std::optional<int> hours = consume_digits(text, 2, 2);
  const std::optional<int> minutes = consume(text, ':') || !text.empty() ? consume_digits(text, 2, 2) : 0;
  if (!hours || !minutes || *hours > 23 || *minutes > 59 || !text.empty()) {
    return std::nullopt;
  }
  return sign * (*hours * 60 + *minutes);
}

std::optional<Value> boolean_value(std::string_view text, bool declared) {
  if (same_name(text, "true") || (declared && is_any(text, {"t", "yes", "y", "1"}))) {
    return std::int64_t{1};
  }
  if (same_name(text, "false") || (declared && is_any(text, {"f", "no", "n", "0"}))) {
    return std::int64_t{0};
  }
  return std::nullopt;
}

/// Whether an integer or decimal type holds `unscaled`.
bool holds(Type type, Int128 unscaled) {
  if (type.id == TypeId::kDecimal) {
    return unscaled > -kPowersOfTen<Int128>.at(type.precision) &&
           unscaled < kPowersOfTen<Int128>.at(type.precision);
  }
  const Int128 high = unscaled >> (type.is_signed() ? type.bits() - 1 : type.bits());
  return high == 0 || (type.is_signed() && high == -1);
}

std::optional<Value> number_value(std::string_view text, Type type, const Spelling& spelling) {
  const std::optional<Numeral> numeral =
      parse_numeral(text, spelling.mark == DecimalMark::kComma ? ',' : '.');
  if (!numeral) {
    const std::optional<double> special =
        type.layout() == Layout::kDouble ? parse_non_finite(text) : std::nullopt;
    return special ? std::optional<Value>(*special) : std::nullopt;
  }
  const bool grouped = numeral->whole.find(',') != std::string_view::npos;
  if ((numeral->is_code && !spelling.declared) || (grouped && spelling.mark < DecimalMark::kPoint) ||
      (spelling.mark == DecimalMark::kUnknown && numeral->has_mark && parse_numeral(text, ','))) {
    return std::nullopt;
  }
  if (type.layout() == Layout::kDouble) {
    const std::optional<double> nearest = numeral->nearest();
    if (!nearest || !(spelling.declared || numeral->fits_double()) ||
        (type.id == TypeId::kFloat && std::abs(*nearest) > std::numeric_limits<float>::max())) {
      return std::nullopt;
    }
    return *nearest;
  }
  const std::optional<Int128> unscaled = numeral->scaled(type.scale);
  if (!unscaled || !holds(type, *unscaled)) {
    return std::nullopt;
  }
  return type.layout() == Layout::kInt128 ? Value(*unscaled) : Value(static_cast<std::int64_t>(*unscaled));
}

std::optional<Value> whole_units(Int128 nanoseconds, TypeId type) {
  const std::int64_t unit = type == TypeId::kDate          ? 86'400 * kSecondNanos
                            : type == TypeId::kTimestampS  ? kSecondNanos
                            : type == TypeId::kTimestampMs ? 1'000'000
                            : type == TypeId::kTimestampNs ? 1
                                                           : 1000;
  const auto units = static_cast<std::int64_t>(nanoseconds / unit);
  return Int128{units} * unit == nanoseconds ? std::optional<Value>(units) : std::nullopt;
}

std::optional<Value> moment_value(std::string_view text, Type type, const Spelling& spelling) {
  std::optional<Moment> moment = spelling.dates ? parse_moment(text, *spelling.dates) : std::nullopt;
  moment = moment ? moment : parse_moment(text, iso_dates());
  if (!moment ||
      (moment->offset_minutes.value_or(0) != 0 && type.id != TypeId::kTimestampTz && !spelling.declared)) {
    return std::nullopt;
  }
  return whole_units(moment->nanoseconds, type.id);
}

}  // namespace

std::optional<Int128> Numeral::scaled(int scale) const {
  constexpr auto kGreatest = static_cast<Int128>(~UInt128{0} >> 1);
  int wanted = whole_digits + exponent.value_or(0) + scale;
  Int128 value = 0;
  const auto append = [&](int digit) {
    if (wanted-- <= 0) {
      return digit == 0;
    }
    if (value > kGreatest / 10 || value * 10 > kGreatest - digit) {
      return false;
    }
    value = value * 10 + digit;
    return true;
  };
  for (const std::string_view digits : {whole, fraction}) {
    for (const char letter : digits) {
      if (is_digit(letter) && !append(letter - '0')) {
        return std::nullopt;
      }
    }
  }
  while (wanted > 0) {
    if (!append(0)) {
      return std::nullopt;
    }
  }
  return negative ? -value : value;
}

std::optional<double> Numeral::nearest() const {
  std::string plain;
  std::ranges::copy_if(whole, std::back_inserter(plain), is_digit);
  plain.append(1, '.').append(fraction).append(exponent ? 'e' + std::to_string(*exponent) : "");
  double value = 0;
  if (std::from_chars(plain.data(), plain.data() + plain.size(), value).ec != std::errc()) {
    return std::nullopt;
  }
  return negative ? -value : value;
}

bool Numeral::fits_double() const {
  // Any 15 digits survive; with a fraction, 17 or an exponent are how programs print a double.
  std::string_view digits = fraction.substr(0, fraction.find_last_not_of('0') + 1);
  const bool below_one = whole.find_first_not_of('0') == std::string_view::npos;
  digits.remove_prefix(below_one ? std::min(digits.find_first_not_of('0'), digits.size()) : 0);
  return exponent ? nearest().has_value()
                  : whole_digits <= 15 && (below_one ? 0 : whole_digits) + digits.size() <= 17;
}

std::optional<Numeral> parse_numeral(std::string_view text, char mark) {
  constexpr int kShortestPhoneNumber = 8;
  const bool plus = text.starts_with('+');
  const bool ledger_minus = consume_ledger_minus(text);
  Numeral numeral{.negative = ledger_minus || consume_sign(text), .whole = text};
  const std::string_view lead = take_digits(text);
  numeral.whole_digits = static_cast<int>(lead.size());
  while (!lead.empty() && lead.size() <= 3 && lead.front() != '0' && consume_thousands_mark(text, mark)) {
    if (take_digits(text).size() != 3) {
      return std::nullopt;
    }
    numeral.whole_digits += 3;
  }
  numeral.whole.remove_suffix(text.size());
  numeral.has_mark = consume(text, mark);
  numeral.fraction = take_digits(text);
  if (consume(text, 'e') || consume(text, 'E')) {
    const int sign = consume_sign(text) ? -1 : 1;
    const std::optional<int> size = consume_digits(text, 1, 3);
    if (!size) {
      return std::nullopt;
    }
    numeral.exponent = sign * *size;
  }
  if (!text.empty() || (lead.empty() && numeral.fraction.empty())) {
    return std::nullopt;
  }
  numeral.is_code = (lead.size() > 1 && lead.front() == '0') ||
                    (!numeral.has_mark && ((plus && lead.size() >= kShortestPhoneNumber) ||
                                           (ledger_minus && numeral.whole == lead) ||
                                           (numeral.whole != lead && numeral.whole[lead.size()] == ' ')));
  return numeral;
}

std::optional<double> parse_non_finite(std::string_view text) {
  const double sign = consume_sign(text) ? -1 : 1;
  if (is_any(text, {"inf", "infinity"})) {
    return sign * std::numeric_limits<double>::infinity();
  }
  return same_name(text, "nan") ? std::optional(std::numeric_limits<double>::quiet_NaN()) : std::nullopt;
}

std::optional<std::int64_t> parse_clock(std::string_view text) {
  const std::optional<std::int64_t> clock = consume_clock(text);
  return text.empty() ? clock : std::nullopt;
}

std::optional<Moment> parse_moment(std::string_view text, const TimePattern& pattern) {
  const std::optional<Time> start = pattern.consume(text);
  if (!start) {
    return std::nullopt;
  }
  Moment moment{Int128{*start} * 1'000'000, pattern.smallest() > TimeUnit::kDay};
  if (!moment.has_clock && (consume(text, ' ') || consume(text, 'T'))) {
    const std::optional<std::int64_t> clock = consume_clock(text);
    if (!clock) {
      return std::nullopt;
    }
    moment = {moment.nanoseconds + *clock, true};
  }
  if (!text.empty()) {
    moment.offset_minutes = moment.has_clock ? parse_zone(trimmed(text)) : std::nullopt;
    if (!moment.offset_minutes) {
      return std::nullopt;
    }
    moment.nanoseconds -= *moment.offset_minutes * 60 * kSecondNanos;
  }
  return moment;
}

const TimePattern& iso_dates() {
  static const TimePattern pattern("yyyy-M-d");
  return pattern;
}

std::string_view trimmed(std::string_view text) {
  const auto is_space = [](char letter) { return letter == ' ' || letter == '\t'; };
  while (!text.empty() && is_space(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_space(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

bool means_nothing(std::string_view text) {
  return text.empty() ||
         (!is_digit(text.back()) && is_any(text, {"NA", "N/A", "#N/A", "NULL", "None", "\\N"})) ||
         (text.front() == '#' && is_any(text, {"#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}));
}

std::optional<Value> parse_value(std::string_view text, Type type, const Spelling& spelling) {
  text = trimmed(text);
  if (means_nothing(text)) {
    return Value();
  }
  if (type.id == TypeId::kBoolean) {
    return boolean_value(text, spelling.declared);
  }
  if (type.is_numeric()) {
    return number_value(text, type, spelling);
  }
  if (type.id == TypeId::kTime) {
    const std::optional<std::int64_t> clock = parse_clock(text);
    return clock ? whole_units(*clock, type.id) : std::nullopt;
  }
  return moment_value(text, type, spelling);
}

std::string describe_misfit(std::string_view file, std::string_view column, std::string_view text, Type type,
                            const Spelling& spelling) {
  const std::string_view option = type.is_numeric()          ? "'decimal_separator' or 'null_string'"
                                  : type.id >= TypeId::kDate ? "'date_format' or 'null_string'"
                                                             : "'null_string'";
  const std::string remedy =
      spelling.declared ? fmt::format("Correct the file, change the type under 'columns', or set {}.", option)
                        : "Correct the file, or run 'cubit apply' again to work out the type anew.";
  return fmt::format("{}: column '{}' has the value {}, which its type, {}, cannot hold as it is written. {}",
                     file, column, excerpt(text), type.name(), remedy);
}

std::string describe_missing(std::string_view file, std::string_view column) {
  return fmt::format(
      "{}: the column '{}' is missing. Correct the file, or run 'cubit apply' again to accept it; "
      "the column is then NULL in its rows.",
      file, column);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string shown = to_utf8(text.substr(0, kLongest), "UTF-8");
  std::ranges::replace_if(shown, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, '?');
  return fmt::format("'{}{}'", shown, shown.size() < text.size() ? "..." : "");
}

}  // namespace cubit
