#include "engine/home/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace cubit::engine {
namespace {

std::string digits_of(Time time) {
  constexpr std::size_t kDigitsToTheSecond = 14;
  std::string digits = format_time(time);
  std::erase_if(digits, [](unsigned char letter) { return std::isdigit(letter) == 0; });
  digits.resize(std::max(digits.size(), kDigitsToTheSecond), '0');
  return digits;
}

}  // namespace

std::string sentence(std::string text) { return text.ends_with('.') ? text : text + '.'; }

std::string files_like(const std::string& first, std::size_t count) {
  return count == 1 ? first
                    : fmt::format("{} and {}", first,
                                  counted(count - 1,
                                          first.find('/') == std::string::npos ? "more part" : "more file"));
}

std::string format_times(const TimeSet& times) {
  constexpr std::size_t kShown = 3;
  const auto ranges = times.ranges();
  std::vector<std::string> shown;
  for (const TimeRange range : ranges.first(std::min(kShown, ranges.size()))) {
    shown.push_back(range == kTimeless ? "the rows with no time" : format_range(range));
  }
  return join(shown, ", ") +
         (ranges.size() > kShown ? " and " + counted(ranges.size() - kShown, "more range") : "");
}

std::string segment_name(TimeRange range) {
  return range == TimeRange{} ? "FULL_BUILD" : digits_of(range.start) + '_' + digits_of(range.end);
}

}  // namespace cubit::engine
