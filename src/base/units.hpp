#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time_range.hpp"

/// Durations and sizes as people write them. The parsers throw UserError(kInvalidArgument), showing what they
/// accept.
namespace cubit {

/// A whole number and a unit: ms, s, m, h, d, w or y (365 days), as in "7d".
Duration parse_duration(std::string_view text);

/// In the largest unit, up to days, that is exact.
std::string format_duration(Duration duration);

/// How long something takes, roughly: "40 ms", "2.5 s", "3 min 20 s".
std::string format_seconds(double seconds);

/// A number and a unit, as in "2GB" or "1.5 GiB". Either spelling counts in powers of 1,024.
std::uint64_t parse_size(std::string_view text);

/// "512 B", "1.5 GB".
std::string format_size(std::uint64_t bytes);

}  // namespace cubit
