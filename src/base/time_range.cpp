#include "base/time_range.hpp"

#include <array>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time_pattern.hpp"

namespace cubit {
namespace {

struct Unit {
  std::string_view name;
  std::int64_t size;
};

constexpr std::array<Unit, 7> kDurationUnits = {{{"ms", 1},
                                                 {"s", 1000},
                                                 {"m", 60'000},
                                                 {"h", 3'600'000},
                                                 {"d", kDay},
                                                 {"w", 7 * kDay},
                                                 {"y", 365 * kDay}}};

constexpr std::array<std::string_view, 6> kSizeUnits = {"B", "KB", "MB", "GB", "TB", "PB"};

/// Reads a leading number into `number`, and gives the unit that follows it; nothing if there is no number.
template <class Number>
std::optional<std::string_view> split_unit(std::string_view text, Number& number) {
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc() || !(number >= 0)) {
    return std::nullopt;
  }
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return text.substr(text.starts_with(' ') ? 1 : 0);
}

}  // namespace

Time parse_time(std::string_view text) {
  std::string plain(text.substr(0, text.size() - (text.ends_with('Z') ? 1 : 0)));
  std::ranges::replace(plain, 'T', ' ');
  for (const char* pattern :
       {"yyyy-MM-dd", "yyyy-MM-dd HH:mm:ss", "yyyy-MM-dd HH:mm:ss.SSS", "yyyy-MM-dd HH:mm", "yyyy-MM-dd HH",
        "yyyy-MM", "yyyy", "yyyyMMdd", "yyyyMMddHH", "yyyyMMddHHmm", "yyyyMMddHHmmss"}) {
    if (const std::optional<Time> time = TimePattern(pattern).parse(plain)) {
      return *time;
    }
  }
  throw UserError(ErrorCode::kInvalidArgument,
                  "'{}' is not a time. Write it like 2024-01-31, '2024-01-31 08:30:00' or 20240131, in UTC.",
                  text);
}

std::string format_time(Time time) {
  if (time == kOpenStart || time == kOpenEnd) {
    return "...";
  }
  static const TimePattern pattern("yyyy-MM-dd HH:mm:ss.SSS");
  const std::string text = pattern.format(time);
  const std::string_view unsaid = time % kDay == 0 ? " 00:00:00.000" : time % 1000 == 0 ? ".000" : "";
  return text.substr(0, text.size() - unsaid.size());
}

std::string format_range(TimeRange range) {
  return fmt::format("[{}, {})", format_time(range.start), format_time(range.end));
}

Duration parse_duration(std::string_view text) {
  constexpr Duration kLongest = kCalendar.end - kCalendar.start;
  std::int64_t count = 0;
  if (const auto name = split_unit(text, count)) {
    if (count == 0 && name->empty()) {
      return 0;
    }
    for (const Unit& unit : kDurationUnits) {
      // "1M" could be meant as a month, so only that unit minds its case.
      if (same_name(*name, unit.name) && *name != "M" && count <= kLongest / unit.size) {
        return count * unit.size;
      }
    }
  }
  throw UserError(
      ErrorCode::kInvalidArgument,
      "'{}' is not a duration. Write a whole number and ms, s, m (minutes), h, d, w or y, like 7d.", text);
}

std::string format_duration(Duration duration) {
  Unit largest = kDurationUnits.front();
  for (const Unit& unit : kDurationUnits) {
    if (unit.size <= kDay && duration % unit.size == 0) {
      largest = unit;
    }
  }
  return fmt::format("{}{}", duration / largest.size, largest.name);
}

std::uint64_t parse_size(std::string_view text) {
  double bytes = 0;
  if (const auto name = split_unit(text, bytes)) {
    for (const std::string_view unit : kSizeUnits) {
      const std::string letter(unit.substr(0, 1));
      const bool named =
          same_name(*name, unit) || same_name(*name, letter) || same_name(*name, letter + "iB");
      if ((named || name->empty()) && bytes < 0x1p63) {
        return static_cast<std::uint64_t>(bytes);
      }
      bytes *= 1024;
    }
  }
  throw UserError(ErrorCode::kInvalidArgument, "'{}' is not a size. Write it like 512MB or 2GB.", text);
}

std::string format_size(std::uint64_t bytes) {
  auto size = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kSizeUnits.size(); ++unit) {
    size /= 1024;
  }
  return fmt::format("{:.{}f} {}", size, unit == 0 ? 0 : 1, kSizeUnits[unit]);
}

}  // namespace cubit
