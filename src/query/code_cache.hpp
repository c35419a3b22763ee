#pragma once

#include <cstddef>

namespace cubit::query {

/// Keeps what queries work out from dictionaries, within a bound. Any thread may use it.
class CodeCache {
 public:
  explicit CodeCache(std::size_t max_bytes);
};

}  // namespace cubit::query
