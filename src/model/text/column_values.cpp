#include "model/text/column_values.hpp"

#include <array>
#include <charconv>
#include <chrono>
#include "base/powers_of_ten.hpp"

namespace cubit {
namespace {

constexpr int kDigitsOfInt64 = 18;

/// Over 9 for any other letter.
unsigned digit_of(char letter) { return static_cast<unsigned char>(letter - '0'); }

/// Digits with no zero before them, perhaps a minus, and perhaps a fraction.
struct PlainNumber {
  /// False for any other text. With a `mark` of 0, there may be no fraction.
  bool read(std::string_view text, char mark) {
    const char* place = text.data();
    const char* const end = place + text.size();
    const auto take_digits = [&] {
      const char* const first = place;
      for (; place != end && digit_of(*place) <= 9; ++place) {
        digits = digits * 10 + digit_of(*place);
      }
      return static_cast<int>(place - first);
    };
    negative = *place == '-';
    place += negative ? 1 : 0;
    whole_digits = take_digits();
    if (whole_digits == 0 || (whole_digits > 1 && place[-whole_digits] == '0')) {
      return false;
    }
    if (place != end && mark != '\0' && *place == mark) {
      ++place;
      scale = take_digits();
    }
    return place == end;
  }

  std::uint64_t digits = 0;  ///< Right only if there are no more than kDigitsOfInt64.
  int whole_digits = 0;
  int scale = 0;
  bool negative = false;
};

char plain_mark(DecimalMark mark) {
  return mark == DecimalMark::kComma ? ',' : mark == DecimalMark::kUnknown ? '\0' : '.';
}

/// The least and the greatest unscaled value that an integer or decimal type holds, within 18 digits.
std::pair<std::int64_t, std::int64_t> plain_range(Type type) {
  if (type.id == TypeId::kDecimal) {
    const std::int64_t greatest =
        kPowersOfTen<std::int64_t>[std::min<int>(type.precision, kDigitsOfInt64)] - 1;
    return {-greatest, greatest};
  }
  const std::int64_t greatest =
      (std::int64_t{1} << std::min(type.bits() - (type.is_signed() ? 1 : 0), 62)) - 1;
  return {type.is_signed() ? -greatest : 0, greatest};
}

auto exact_reader(Type type, char mark) {
  return [range = plain_range(type), scale = int{type.scale}, mark](std::string_view text, auto& value) {
    PlainNumber number;
    if (!number.read(text, mark) || number.scale > scale || number.whole_digits + scale > kDigitsOfInt64) {
      return false;
    }
    const std::int64_t size =
        static_cast<std::int64_t>(number.digits) * kPowersOfTen<std::int64_t>[scale - number.scale];
    value = number.negative ? -size : size;
    return value >= range.first && value <= range.second;
  };
}

auto double_reader(char mark, bool may_round) {
  return [mark, may_round](std::string_view text, double& value) {
    constexpr int kExactDigits = 15;
    constexpr int kPrintedDigits = 17;
    PlainNumber number;
    if (!number.read(text, mark) || number.whole_digits > kExactDigits) {
      return false;
    }
    const int digits = number.whole_digits + number.scale;
    if (digits <= kExactDigits) {
      // Both are exact, so their quotient is the nearest double.
      const double size = static_cast<double>(static_cast<std::int64_t>(number.digits)) /
                          static_cast<double>(kPowersOfTen<std::int64_t>[number.scale]);
      value = number.negative ? -size : size;
      return true;
    }
    const auto significant = [&] { return text.size() - text.find_first_not_of("-0."); };
    return mark == '.' && (may_round || digits <= kPrintedDigits || significant() <= kPrintedDigits) &&
           std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc();
  };
}

/// Over 99 unless both letters are digits.
unsigned two_digits(const char* text) {
  return digit_of(text[0]) * 10 + (digit_of(text[1]) <= 9 ? digit_of(text[1]) : 100);
}

constexpr std::size_t kIsoDateSize = 10;

/// `text` starts with yyyy-MM-dd.
bool read_iso_date(std::string_view text, std::int64_t& days) {
  namespace chrono = std::chrono;
  const unsigned century = two_digits(text.data());
  const unsigned year = two_digits(text.data() + 2);
  const unsigned month = two_digits(text.data() + 5);
  const unsigned day = two_digits(text.data() + 8);
  if (text[4] != '-' || text[7] != '-' || century == 0 || std::max({century, year, month, day}) > 99) {
    return false;
  }
  const chrono::year_month_day date(chrono::year(static_cast<int>(century * 100 + year)),
                                    chrono::month(month), chrono::day(day));
  days = chrono::sys_days(date).time_since_epoch().count();
  return date.ok();
}

/// "2024-01-31 08:30:15", perhaps with a T, up to six digits of a second and a zone that is UTC.
bool read_iso_timestamp(std::string_view text, std::int64_t& microseconds) {
  constexpr std::size_t kSize = 19;
  constexpr std::size_t kFractionDigits = 6;
  std::int64_t days = 0;
  if (text.size() < kSize || !read_iso_date(text, days) || (text[10] != ' ' && text[10] != 'T') ||
      text[13] != ':' || text[16] != ':') {
    return false;
  }
  const unsigned hour = two_digits(text.data() + 11);
  const unsigned minute = two_digits(text.data() + 14);
  const unsigned second = two_digits(text.data() + 17);
  microseconds =
      (((days * 24 + hour) * 60 + minute) * 60 + second) * kPowersOfTen<std::int64_t>[kFractionDigits];
  text.remove_prefix(kSize);
  if (text.starts_with('.')) {
    std::size_t place = 1;
    for (; place < text.size() && place <= kFractionDigits && digit_of(text[place]) <= 9; ++place) {
      microseconds += digit_of(text[place]) * kPowersOfTen<std::int64_t>[kFractionDigits - place];
    }
    text.remove_prefix(place);
  }
  return hour < 24 && minute < 60 && second < 60 &&
         (text.empty() || text == "Z" || text == "+00" || text == "+00:00");
}

class ColumnParser {
 public:
  ColumnParser(std::span<const std::string_view> texts, const Spelling& spelling, Column& values)
      : texts_(texts), spelling_(spelling), values_(values) {}

  /// `read_plain(text, value)` is given no empty text, and may decline any.
  template <class T, class ReadPlain>
  std::optional<std::size_t> parse(ReadPlain read_plain) {
    T* const slots = values_.values<T>().data();
    const std::span<const std::string_view> texts = texts_;
    for (std::size_t row = 0; row < texts.size(); ++row) {
      if (texts[row].empty()) {
        values_.set_null(row);
      } else if (!read_plain(texts[row], slots[row]) && !read_any(row, slots[row])) {
        return row;
      }
    }
    return std::nullopt;
  }

 private:
  template <class T>
  bool read_any(std::size_t row, T& slot) {
    const std::optional<Value> value = parse_value(texts_[row], values_.type(), spelling_);
    if (const T* known = value ? std::get_if<T>(&*value) : nullptr) {
      slot = *known;
    } else {
      values_.set_null(row);
    }
    return value.has_value();
  }

  std::span<const std::string_view> texts_;
  const Spelling& spelling_;
  Column& values_;
};

}  // namespace

std::optional<std::size_t> parse_values(std::span<const std::string_view> texts, const Spelling& spelling,
                                        Column& values) {
  values.clear();
  values.resize(texts.size());
  ColumnParser parser(texts, spelling, values);
  const Type type = values.type();
  const char mark = plain_mark(spelling.mark);
  if (type.layout() == Layout::kDouble) {
    return parser.parse<double>(double_reader(mark, spelling.declared));
  }
  if (type.is_numeric()) {
    return type.layout() == Layout::kInt128 ? parser.parse<Int128>(exact_reader(type, mark))
                                            : parser.parse<std::int64_t>(exact_reader(type, mark));
  }
  const bool is_date = type.id == TypeId::kDate;
  const bool is_timestamp = type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz;
  if (spelling.dates && (is_date || is_timestamp)) {
    return parser.parse<std::int64_t>([&](std::string_view text, std::int64_t& value) {
      const std::optional<Time> time = spelling.dates->parse(text);
      value = is_date ? time.value_or(0) / kDay : time.value_or(0) * 1000;
      return time && (!is_date || *time % kDay == 0);
    });
  }
  if (is_date) {
    return parser.parse<std::int64_t>([](std::string_view text, std::int64_t& days) {
      return text.size() == kIsoDateSize && read_iso_date(text, days);
    });
  }
  if (is_timestamp) {
    return parser.parse<std::int64_t>([](std::string_view text, std::int64_t& microseconds) {
      return read_iso_timestamp(text, microseconds);
    });
  }
  return parser.parse<std::int64_t>([type](std::string_view text, std::int64_t& value) {
    value = text == "true" ? 1 : 0;
    return type.id == TypeId::kBoolean && (value == 1 || text == "false");
  });
}

}  // namespace cubit
