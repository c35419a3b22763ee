#include "base/units.hpp"

#include <array>
#include <charconv>

#include <algorithm>
#include <cmath>
#include <optional>
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time_pattern.hpp"

namespace cubit {
namespace {

struct Unit {
  std::string_view name;
  std::int64_t size;
};

constexpr std::array<Unit, 7> kDurationUnits = {
    {{"ms", 1}, {"s", 1000}, {"m", kMinute}, {"h", kHour}, {"d", kDay}, {"w", 7 * kDay}, {"y", 365 * kDay}}};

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

std::string format_seconds(double seconds) {
  constexpr int kSecondsPerMinute = 60;
  if (seconds < 1) {
    return fmt::format("{:.3g} ms", std::min(seconds * 1000, 999.0));
  }
  const auto whole = std::lround(seconds);
  return whole < kSecondsPerMinute
             ? fmt::format("{:.1f} s", seconds)
             : fmt::format("{} min {} s", whole / kSecondsPerMinute, whole % kSecondsPerMinute);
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
