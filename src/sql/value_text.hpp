#pragma once

#include <string_view>

#include "base/type.hpp"

namespace cubit::sql {

/// As CAST(text AS type) would give it, in UTC. `type` must not be kOther. Throws UserError(kEvaluation).
Value value_from_text(std::string_view text, Type type);

}  // namespace cubit::sql
