#pragma once

#include <cstdint>

namespace cubit::sql {

/// How the answer of a statement can differ from one run to the next, on the same rows.
enum class Variation : std::uint8_t {
  kNone,
  kByDay,  ///< It uses current_date.
  kAny,    ///< It uses the time, the session or chance.
};

}  // namespace cubit::sql
