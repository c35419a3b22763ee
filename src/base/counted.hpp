#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace cubit {

/// "1 segment", "1,200 segments".
inline std::string counted(std::uint64_t count, std::string_view noun) {
  return with_commas(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

}  // namespace cubit
