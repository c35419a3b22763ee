#include "base/time_range.hpp"

#include "base/error.hpp"
#include "base/time_pattern.hpp"

namespace cubit {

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

}  // namespace cubit
