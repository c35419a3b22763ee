#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cubit::pg {

struct Interval {
  std::int64_t microseconds = 0;
  std::int32_t days = 0;
  std::int32_t months = 0;
};

/// Reads what cubit's SQL casts an interval to: "1 year -2 months 3 days -04:05:06.5".
Interval parse_interval(std::string_view text);

/// In PostgreSQL's default style: "1 year 2 mons -3 days +04:05:06.5".
void append_interval_text(std::string& out, const Interval& interval);

}  // namespace cubit::pg
