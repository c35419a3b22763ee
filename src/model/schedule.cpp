#include "model/schedule.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <iterator>
#include <ranges>
#include <sstream>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/parse.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace cubit {
namespace {

// The calendar repeats its leap days and weekdays together within this many days.
constexpr int kLongestWait = 40 * 366;

struct FieldKind {
  std::string_view what;
  int least;
  int greatest;
  std::string_view names;  ///< Three letters and a space for each value, from the least.
};

constexpr auto kFields = std::to_array<FieldKind>({
    {"minute", 0, 59},
    {"hour", 0, 23},
    {"day of the month", 1, 31},
    {"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec "},
    {"day of the week", 0, 7, "sun mon tue wed thu fri sat "},
});

constexpr auto kNicknames = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"@hourly", "0 * * * *"},
    {"@daily", "0 0 * * *"},
    {"@midnight", "0 0 * * *"},
    {"@weekly", "0 0 * * 0"},
    {"@monthly", "0 0 1 * *"},
    {"@yearly", "0 0 1 1 *"},
    {"@annually", "0 0 1 1 *"},
});

[[noreturn]] void refuse(std::string_view text) {
  throw UserError(ErrorCode::kInvalidArgument,
                  "'{}' is not a schedule. Give on_change, an interval such as 15m, or a cron expression of "
                  "minute, hour, day, month and weekday, such as \"30 2 * * *\".",
                  text);
}

int parse_value(std::string_view text, const FieldKind& kind) {
  if (const auto found = kind.names.find(std::string(text) + ' '); text.size() == 3 && found % 4 == 0) {
    return kind.least + static_cast<int>(found / 4);
  }
  const int value = parse_number<int>(text).value_or(-1);
  if (value < kind.least || value > kind.greatest) {
    throw UserError(ErrorCode::kInvalidArgument, "The schedule has '{}' as a {}. Give one from {} to {}.",
                    text, kind.what, kind.least, kind.greatest);
  }
  return value;
}

/// "*", "5" or "1-5", perhaps with "/2".
void add_item(std::string_view item, const FieldKind& kind, std::bitset<60>& field) {
  const std::size_t slash = item.find('/');
  const bool stepped = slash != std::string_view::npos;
  const int step = stepped ? parse_value(item.substr(slash + 1), {"step", 1, kind.greatest}) : 1;
  const std::string_view span = item.substr(0, slash);
  const std::size_t dash = span.find('-');
  const int first = span == "*" ? kind.least : parse_value(span.substr(0, dash), kind);
  int last = span == "*" || stepped ? kind.greatest : first;
  if (dash != std::string_view::npos) {
    // Sunday may end a range as well as start one.
    last = span.ends_with("-sun") && kind.greatest == 7 ? 7 : parse_value(span.substr(dash + 1), kind);
  }
  if (last < first) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "The schedule's range '{}' runs backwards. Give two ranges, with a comma between them.",
                    span);
  }
  for (int value = first; value <= last; value += step) {
    field.set(value);
  }
}

std::vector<std::string> fields_of(std::string_view text) {
  std::string lowered = lower_case(text);
  for (const auto& [nickname, meaning] : kNicknames) {
    if (lowered == nickname) {
      lowered = meaning;
    }
  }
  std::istringstream words(lowered);
  return {std::istream_iterator<std::string>(words), {}};
}

}  // namespace

Cron::Cron(std::string_view text) {
  const std::vector<std::string> words = fields_of(text);
  if (words.size() != kFields.size()) {
    refuse(text);
  }
  const std::array fields = {&minutes_, &hours_, &days_, &months_, &weekdays_};
  for (std::size_t index = 0; index < fields.size(); ++index) {
    for (const auto item : std::views::split(words[index], ',')) {
      add_item({item.begin(), item.end()}, kFields.at(index), *fields.at(index));
    }
  }
  weekdays_[0] = weekdays_[0] || weekdays_[7];
  either_day_ = !words[2].starts_with('*') && !words[4].starts_with('*');
  if (next_after(0) == kOpenEnd) {
    throw UserError(ErrorCode::kInvalidArgument, "The schedule '{}' names a date that never comes.", text);
  }
}

bool Cron::names_day(Time day) const {
  const std::chrono::sys_days days{std::chrono::days(day / kDay)};
  const std::chrono::year_month_day date(days);
  const bool by_date = days_[static_cast<unsigned>(date.day())];
  const bool by_weekday = weekdays_[std::chrono::weekday(days).c_encoding()];
  return months_[static_cast<unsigned>(date.month())] &&
         (either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

Time Cron::next_after(Time time) const {
  Time day = time / kDay * kDay;
  for (int days = 0; days < kLongestWait; ++days, day += kDay) {
    if (!names_day(day)) {
      continue;
    }
    for (int minute = 0; minute < kDay / kMinute; ++minute) {
      if (hours_[minute / 60] && minutes_[minute % 60] && day + (minute * kMinute) > time) {
        return day + (minute * kMinute);
      }
    }
  }
  return kOpenEnd;
}

Schedule parse_schedule(std::string_view text) {
  if (same_name(text, "on_change")) {
    return OnChange{};
  }
  if (fields_of(text).size() > 2) {
    return Cron(text);
  }
  Duration interval = 0;
  try {
    interval = parse_duration(text);
  } catch (const UserError&) {
    refuse(text);
  }
  if (interval < 1000) {
    throw UserError(ErrorCode::kInvalidArgument, "The schedule '{}' is too frequent. Give 1s or more.", text);
  }
  return interval;
}

}  // namespace cubit
