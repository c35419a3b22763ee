#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "base/error.hpp"

namespace cubit {

/// The line between a long operation and whoever watches it: progress goes out, cancellation comes in.
/// Any thread may call any method. This class only cancels; a subclass can follow the steps.
class Control {
 public:
  virtual ~Control() = default;

  /// Safe in a signal handler.
  void cancel() noexcept { cancelled_.store(true); }
  virtual bool cancelled() const noexcept { return cancelled_.load(std::memory_order_relaxed); }

  /// Operations call this every few milliseconds. Throws UserError(kCancelled) once cancelled.
  virtual void check() {
    if (cancelled()) {
      throw UserError(ErrorCode::kCancelled, "Cancelled.");
    }
  }

  /// Ends the current step and starts one of about `total` of `unit` ("rows", "cuboids"); 0 if unknown.
  virtual void begin_step(std::string_view /*name*/, std::uint64_t /*total*/, std::string_view /*unit*/) {}

  /// Reports `done` more units of the current step.
  virtual void advance(std::uint64_t /*done*/) {}

 private:
  std::atomic<bool> cancelled_ = false;
};

}  // namespace cubit
