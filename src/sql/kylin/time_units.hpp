#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace cubit::sql::kylin {

/// Longest first.
inline constexpr auto kTimeUnits = std::to_array<std::string_view>(
    {"year", "quarter", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond"});

/// DuckDB's name for the unit that `word` spells, or the empty string.
inline std::string_view time_unit(std::string_view word) {
  constexpr std::string_view kJdbcPrefix = "SQL_TSI_";
  word.remove_prefix(word.starts_with(kJdbcPrefix) ? kJdbcPrefix.size() : 0);
  if (word == "FRAC_SECOND") {
    return kTimeUnits.back();
  }
  const auto* const unit =
      std::ranges::find_if(kTimeUnits, [&](std::string_view name) { return same_name(name, word); });
  return unit == kTimeUnits.end() ? "" : *unit;
}

inline bool is_at_least(std::string_view unit, std::string_view other) {
  return std::ranges::find(kTimeUnits, unit) <= std::ranges::find(kTimeUnits, other);
}

/// The function that turns a number of `unit`s into an interval.
inline std::string interval_function(std::string_view unit) { return "to_" + std::string(unit) + 's'; }

/// The unit whose `interval_function` is `name`, or the empty string.
inline std::string_view unit_of_interval_function(std::string_view name) {
  return name.starts_with("to_") && name.ends_with('s') ? time_unit(name.substr(3, name.size() - 4)) : "";
}

}  // namespace cubit::sql::kylin
