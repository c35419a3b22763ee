#pragma once

#include <string>

namespace cubit {

/// How long something takes, for people: "40 ms", "2.5 s", "3 min 20 s".
std::string format_seconds(double seconds);

}  // namespace cubit
