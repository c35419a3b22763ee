#pragma once

#include "base/control.hpp"

namespace cubit::sql {

/// While it lives, `control` also stops what this thread computes outside a running plan: the constants that
/// binding works out, and an Evaluator's expressions. They then fail as if the SQL were at fault.
class Interruptible {
 public:
  explicit Interruptible(Control& control);
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

  static bool is_cancelled();

  /// This thread's control, for handing on to the tasks that it forks; null if it has none.
  static Control* current();

 private:
  Control* outer_;
};

}  // namespace cubit::sql
