#include "server/pg/values/interval.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <iterator>
#include <utility>

#include "base/parse.hpp"

namespace cubit::pg {
namespace {

constexpr std::uint64_t kSecond = 1'000'000;

template <class Integer>
Integer integer_in(std::string_view text) {
  Integer value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

std::int64_t microseconds_in(std::string_view clock) {
  const bool is_negative = clock.starts_with('-');
  clock.remove_prefix(is_negative ? 1 : 0);
  std::uint64_t seconds = 0;
  for (const char separator : {':', ':', '.'}) {
    seconds = seconds * 60 + integer_in<std::uint64_t>(take_until(clock, clock.find(separator)));
  }
  const std::uint64_t size = (seconds * kSecond) + integer_in<std::uint64_t>(fmt::format("{:0<6}", clock));
  return static_cast<std::int64_t>(is_negative ? 0 - size : size);
}

}  // namespace

Interval parse_interval(std::string_view text) {
  Interval interval;
  while (!text.empty()) {
    const std::string_view amount = take_until(text, text.find(' '));
    const std::string_view unit = take_until(text, text.find(' '));
    if (unit.empty()) {
      interval.microseconds = microseconds_in(amount);
    } else if (unit.starts_with("day")) {
      interval.days = integer_in<std::int32_t>(amount);
    } else {
      interval.months += integer_in<std::int32_t>(amount) * (unit.starts_with("year") ? 12 : 1);
    }
  }
  return interval;
}

void append_interval_text(std::string& out, const Interval& interval) {
  const std::size_t start = out.size();
  bool follows_negative = false;
  const auto begin_part = [&](bool is_negative) {
    out += out.size() == start ? "" : " ";
    out += std::exchange(follows_negative, is_negative) && !is_negative ? "+" : "";
  };
  const auto part = [&](std::int32_t amount, std::string_view unit) {
    if (amount != 0) {
      begin_part(amount < 0);
      fmt::format_to(std::back_inserter(out), "{} {}{}", amount, unit, amount == 1 ? "" : "s");
    }
  };
  part(interval.months / 12, "year");
  part(interval.months % 12, "mon");
  part(interval.days, "day");
  if (interval.microseconds == 0 && out.size() != start) {
    return;
  }
  const bool is_negative = interval.microseconds < 0;
  const auto bits = static_cast<std::uint64_t>(interval.microseconds);
  const std::uint64_t size = is_negative ? 0 - bits : bits;
  const std::uint64_t seconds = size / kSecond;
  begin_part(is_negative);
  fmt::format_to(std::back_inserter(out), "{}{:02}:{:02}:{:02}", is_negative ? "-" : "", seconds / 3600,
                 seconds / 60 % 60, seconds % 60);
  if (size % kSecond != 0) {
    fmt::format_to(std::back_inserter(out), ".{:06}", size % kSecond);
    out.erase(out.find_last_not_of('0') + 1);
  }
}

}  // namespace cubit::pg
