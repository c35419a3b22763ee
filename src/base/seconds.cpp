#include "base/seconds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace cubit {

std::string format_seconds(double seconds) {
  constexpr int kMinute = 60;
  if (seconds < 1) {
    return fmt::format("{:.3g} ms", std::min(seconds * 1000, 999.0));
  }
  const auto whole = std::lround(seconds);
  return whole < kMinute ? fmt::format("{:.1f} s", seconds)
                         : fmt::format("{} min {} s", whole / kMinute, whole % kMinute);
}

}  // namespace cubit
