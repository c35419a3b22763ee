#include "server/pg/values/numeric.hpp"

#include <algorithm>
#include <iterator>

namespace cubit::pg {
namespace {

constexpr std::uint16_t kNegative = 0x4000;
constexpr std::uint16_t kNotANumber = 0xC000;
constexpr std::uint16_t kInfinity = 0xD000;
constexpr std::uint16_t kNegativeInfinity = 0xF000;

/// As many as a DOUBLE has before its point, or after it.
constexpr int kMaxPlaces = 400;

}  // namespace

void put_numeric(std::string& out, std::string_view text) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  const std::string_view whole = text.substr(0, text.find('.'));
  const std::string_view fraction = text.substr(std::min(text.size(), whole.size() + 1));
  std::string padded((4 - (whole.size() % 4)) % 4, '0');
  padded.append(whole).append(fraction).append((4 - (fraction.size() % 4)) % 4, '0');

  const std::size_t first_digit = padded.find_first_not_of('0');
  const bool is_zero = first_digit == std::string::npos;
  const std::size_t first = is_zero ? 0 : first_digit / 4;
  const std::size_t end = is_zero ? 0 : (padded.find_last_not_of('0') / 4) + 1;
  put(out, static_cast<std::int16_t>(end - first));
  put(out, static_cast<std::int16_t>(is_zero ? 0 : ((whole.size() + 3) / 4) - 1 - first));
  put<std::uint16_t>(out, is_negative && !is_zero ? kNegative : 0);
  put(out, static_cast<std::int16_t>(fraction.size()));
  for (std::size_t group = first; group < end; ++group) {
    int value = 0;
    for (const char digit : std::string_view(padded).substr(group * 4, 4)) {
      value = value * 10 + (digit - '0');
    }
    put(out, static_cast<std::int16_t>(value));
  }
}

std::string read_numeric(Reader& reader) {
  const int count = reader.get<std::uint16_t>();
  const int weight = reader.get<std::int16_t>();
  const auto sign = reader.get<std::uint16_t>();
  const int scale = reader.get<std::uint16_t>();
  const std::string_view groups = reader.bytes(static_cast<std::size_t>(count) * 2);
  if (sign == kNotANumber || sign == kInfinity || sign == kNegativeInfinity) {
    return sign == kNotANumber ? "NaN" : sign == kInfinity ? "Infinity" : "-Infinity";
  }
  if ((sign != 0 && sign != kNegative) || weight > kMaxPlaces / 4 || scale > kMaxPlaces) {
    throw Error(state::kInvalidBinary, "A numeric is malformed, or has more than {} places.", kMaxPlaces);
  }
  const auto group_at = [&](int power) {
    const int index = weight - power;
    const int group = index < 0 || index >= count
                          ? 0
                          : Reader(groups.substr(static_cast<std::size_t>(index) * 2)).get<std::uint16_t>();
    if (group > 9999) {
      throw Error(state::kInvalidBinary, "A numeric has a digit above 9999.");
    }
    return group;
  };
  std::string text = fmt::format("{}{}", sign == kNegative ? "-" : "", group_at(std::max(weight, 0)));
  for (int power = weight - 1; power >= 0; --power) {
    fmt::format_to(std::back_inserter(text), "{:04}", group_at(power));
  }
  if (scale > 0) {
    text += '.';
    const std::size_t end = text.size() + static_cast<std::size_t>(scale);
    for (int power = -1; text.size() < end; --power) {
      fmt::format_to(std::back_inserter(text), "{:04}", group_at(power));
    }
    text.resize(end);
  }
  return text;
}

}  // namespace cubit::pg
