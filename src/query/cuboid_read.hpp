#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cubit::query {

/// What was read of one cuboid, over all segments.
struct CuboidRead {
  std::vector<std::string> dimensions;  ///< Their names, in key order.
  std::uint64_t segments = 0;
  std::uint64_t cells = 0;
  std::uint64_t cells_read = 0;  ///< None where an earlier query's result was used.
};

}  // namespace cubit::query
