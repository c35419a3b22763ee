#pragma once

#include "base/control.hpp"

namespace cubit::cli {

/// From now on, Ctrl-C and SIGTERM cancel the Control of an Interruptible, if there is one. Otherwise, or the
/// second time, they end the process as usual.
void catch_interrupts();

/// The last signal that cancelled something; 0 if none did.
int last_interrupt();

/// While it lives, an interrupt cancels `control`. One at a time.
class Interruptible {
 public:
  explicit Interruptible(Control& control);
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();
};

}  // namespace cubit::cli
