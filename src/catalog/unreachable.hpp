#pragma once

#include <string_view>

#include "base/error.hpp"

namespace cubit::catalog {

/// The metastore's server is away. The same call may work once it is back.
class Unreachable : public UserError {
 public:
  explicit Unreachable(std::string_view cause)
      : UserError(ErrorCode::kUnavailable, "The metastore cannot be reached: {}. Try again.", cause) {}
};

inline Unreachable lease_lost() {
  return Unreachable(
      "this process was out of touch for longer than its lease, and others took over its work");
}

}  // namespace cubit::catalog
