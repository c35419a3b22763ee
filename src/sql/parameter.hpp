#pragma once

#include "base/type.hpp"

namespace cubit::sql {

/// The value of a statement's $1 or ?. Text is read as a quoted literal is: as the type that its place needs.
struct Parameter {
  Value value;
  Type type{TypeId::kVarchar};  ///< Not kOther.
};

}  // namespace cubit::sql
