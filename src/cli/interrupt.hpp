#pragma once

#include "base/control.hpp"

namespace cubit::cli {

/// From now on, Ctrl-C and SIGTERM cancel the Control of a CancelOnSignal, if there is one. Otherwise, or the
/// second time, they end the process as usual.
void catch_interrupts();

/// The last signal that cancelled something; 0 if none did.
int last_interrupt();

/// While it lives, an interrupt cancels `control`. One at a time.
class CancelOnSignal {
 public:
  explicit CancelOnSignal(Control& control);
  CancelOnSignal(const CancelOnSignal&) = delete;
  CancelOnSignal& operator=(const CancelOnSignal&) = delete;
  ~CancelOnSignal();
};

}  // namespace cubit::cli
