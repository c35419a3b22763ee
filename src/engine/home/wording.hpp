#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/counted.hpp"
#include "base/time_set.hpp"

/// Pieces of messages.
namespace cubit::engine {

/// `text` with a full stop, unless it has one.
std::string sentence(std::string text);

/// "a.csv", or "a.csv and 2 more files".
std::string files_like(const std::string& first, std::size_t count);

/// "[2024-01-01, 2024-01-03), [2024-02-01, 2024-02-02) and 5 more ranges".
std::string format_times(const TimeSet& times);

/// As in Kylin: "20240101000000_20240102000000", or "FULL_BUILD" for all time. An open start is zeros.
std::string segment_name(TimeRange range);

}  // namespace cubit::engine
