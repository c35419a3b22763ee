#include "base/time_pattern.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <chrono>

#include "base/error.hpp"
#include "base/text.hpp"

namespace cubit {
namespace {

namespace chrono = std::chrono;

constexpr std::string_view kUnitLetters = "yMdHmsS";
constexpr std::array<std::size_t, 7> kUnitWidths = {4, 2, 2, 2, 2, 2, 3};
constexpr std::array<Duration, 7> kUnitLengths = {0, 0, kDay, 3'600'000, 60'000, 1000, 1};

std::size_t index_of(TimeUnit unit) { return static_cast<std::size_t>(unit); }
std::size_t unit_of(char letter) { return kUnitLetters.find(letter == 'h' ? 'H' : letter); }

chrono::year_month_day date_of(Time time) {
  return chrono::floor<chrono::days>(chrono::sys_time<chrono::milliseconds>(chrono::milliseconds(time)));
}

Time time_of(chrono::year_month_day date) { return chrono::sys_days(date).time_since_epoch().count() * kDay; }

bool consume_word(std::string_view& text, std::string_view word) {
  const bool found = same_name(text.substr(0, word.size()), word);
  text.remove_prefix(found ? word.size() : 0);
  return found;
}

std::optional<int> consume_month_name(std::string_view& text) {
  static constexpr std::array<std::string_view, 12> kMonths = {
      "January", "February", "March",     "April",   "May",      "June",
      "July",    "August",   "September", "October", "November", "December"};
  for (std::size_t month = 0; month < kMonths.size(); ++month) {
    if (consume_word(text, kMonths[month]) || consume_word(text, kMonths[month].substr(0, 3))) {
      return static_cast<int>(month) + 1;
    }
  }
  return std::nullopt;
}

bool is_field(char letter, std::size_t width) {
  switch (letter) {
    case 'y':
      return width == 2 || width == 4;
    case 'M':
      return width <= 4;
    case 'S':
      return width == 3;
    case 'a':
      return width == 1;
    default:
      return unit_of(letter) != std::string_view::npos && width <= 2;
  }
}

[[noreturn]] void refuse(std::string_view pattern, std::string_view cause) {
  throw UserError(ErrorCode::kInvalidArgument,
                  "'{}' is not a date pattern: {}. Write one like yyyy-MM-dd HH:mm:ss.SSS, where MM is the "
                  "month and mm the minute.",
                  pattern, cause);
}

}  // namespace

Time floor_time(Time time, TimeUnit unit) {
  if (const Duration length = kUnitLengths[index_of(unit)]; length != 0) {
    return time - (time % length + length) % length;
  }
  const chrono::year_month_day date = date_of(time);
  return time_of(date.year() / (unit == TimeUnit::kYear ? chrono::January : date.month()) / 1);
}

Time next_time(Time time, TimeUnit unit) {
  const Time start = floor_time(time, unit);
  if (const Duration length = kUnitLengths[index_of(unit)]; length != 0) {
    return start + length;
  }
  return time_of(date_of(start) + chrono::months(unit == TimeUnit::kYear ? 12 : 1));
}

std::optional<int> consume_digits(std::string_view& text, std::size_t fewest, std::size_t most) {
  int number = 0;
  std::size_t count = 0;
  for (; count < std::min(most, text.size()) && text[count] >= '0' && text[count] <= '9'; ++count) {
    number = number * 10 + (text[count] - '0');
  }
  if (count < fewest) {
    return std::nullopt;
  }
  text.remove_prefix(count);
  return number;
}

struct TimePattern::Fields {
  std::array<int, 7> values = {1970, 1, 1, 0, 0, 0, 0};
  bool afternoon = false;
};

TimePattern::TimePattern(std::string_view pattern) : text_(pattern) {
  bool quoted = false;
  for (std::size_t position = 0; position < pattern.size(); ++position) {
    const char letter = pattern[position];
    if (letter == '\'') {
      quoted = !quoted;
    } else if (quoted || std::isalpha(static_cast<unsigned char>(letter)) == 0) {
      elements_.push_back({letter, 0});
    } else {
      const std::size_t width =
          std::min(pattern.find_first_not_of(letter, position), pattern.size()) - position;
      if (!is_field(letter, width)) {
        refuse(pattern, fmt::format("'{}' is not a field", pattern.substr(position, width)));
      }
      elements_.push_back({letter, width});
      position += width - 1;
    }
  }
  find_units();
}

void TimePattern::find_units() {
  unsigned units = 0;
  int unpaired_half_days = 0;
  for (const auto [letter, width] : elements_) {
    unpaired_half_days += width == 0 ? 0 : static_cast<int>(letter == 'h') - static_cast<int>(letter == 'a');
    if (width == 0 || letter == 'a') {
      continue;
    }
    const std::size_t unit = unit_of(letter);
    if ((units >> unit & 1U) != 0) {
      refuse(text_, fmt::format("it has '{}' twice", letter));
    }
    sortable_ = sortable_ && letter != 'h' && width == kUnitWidths[unit] && units >> unit == 0;
    units |= 1U << unit;
  }
  if (unpaired_half_days != 0) {
    refuse(text_, "hh and a (AM or PM) go together; HH is the hour of the day");
  }
  if (units == 0 || !std::has_single_bit((units >> std::countr_zero(units)) + 1)) {
    refuse(text_, "a field is missing");
  }
  largest_ = static_cast<TimeUnit>(std::countr_zero(units));
  smallest_ = static_cast<TimeUnit>(std::bit_width(units) - 1);
}

bool TimePattern::consume_element(std::size_t index, std::string_view& text, Fields& fields) const {
  const auto [letter, width] = elements_[index];
  if (width == 0) {
    const bool found = text.starts_with(letter);
    text.remove_prefix(found ? 1 : 0);
    return found;
  }
  if (letter == 'a') {
    fields.afternoon = consume_word(text, "PM");
    return fields.afternoon || consume_word(text, "AM");
  }
  const bool abuts = (index > 0 && elements_[index - 1].width != 0) ||
                     (index + 1 < elements_.size() && elements_[index + 1].width != 0);
  const bool fixed = sortable_ || abuts || letter == 'y' || letter == 'S';
  std::optional<int> value = letter == 'M' && width > 2
                                 ? consume_month_name(text)
                                 : consume_digits(text, fixed ? width : 1, std::max<std::size_t>(width, 2));
  if (!value || (letter == 'h' && (*value < 1 || *value > 12))) {
    return false;
  }
  if (letter == 'y' && width == 2) {
    *value += *value < 69 ? 2000 : 1900;
  }
  fields.values[unit_of(letter)] = letter == 'h' ? *value % 12 : *value;
  return true;
}

std::optional<Time> TimePattern::consume(std::string_view& text) const {
  Fields fields;
  for (std::size_t index = 0; index < elements_.size(); ++index) {
    if (!consume_element(index, text, fields)) {
      return std::nullopt;
    }
  }
  const auto [year, month, day, hour, minute, second, millisecond] = fields.values;
  const chrono::year_month_day date = chrono::year(year) / month / day;
  if (year == 0 || !date.ok() || hour > 23 || minute > 59 || second > 59) {
    return std::nullopt;
  }
  return time_of(date) + (((hour + (fields.afternoon ? 12 : 0)) * 60 + minute) * 60 + second) * 1000 +
         millisecond;
}

std::optional<Time> TimePattern::parse(std::string_view text) const {
  const std::optional<Time> time = consume(text);
  return text.empty() ? time : std::nullopt;
}

std::string TimePattern::format(Time time) const {
  const chrono::year_month_day date = date_of(time);
  const Duration clock = time - time_of(date);
  const std::array<std::int64_t, 7> values = {static_cast<int>(date.year()),
                                              static_cast<unsigned>(date.month()),
                                              static_cast<unsigned>(date.day()),
                                              clock / 3'600'000,
                                              clock / 60'000 % 60,
                                              clock / 1000 % 60,
                                              clock % 1000};
  std::string text;
  for (const auto [letter, width] : elements_) {
    text += width == 0 ? std::string(1, letter) : fmt::format("{:0{}}", values[unit_of(letter)], width);
  }
  return text;
}

std::size_t TimePattern::digits() const {
  const auto is_literal = [](Element element) { return element.width == 0; };
  return sortable_ && std::ranges::none_of(elements_, is_literal) ? format(0).size() : 0;
}

}  // namespace cubit
