#include "sql/interruption.hpp"

#include <utility>

namespace cubit::sql {
namespace {

constinit thread_local Control* thread_control = nullptr;

}  // namespace

Interruptible::Interruptible(Control& control) : outer_(std::exchange(thread_control, &control)) {}
Interruptible::~Interruptible() { thread_control = outer_; }

Control* Interruptible::current() { return thread_control; }

// Only `check` looks whether a client is still there.
bool Interruptible::is_cancelled() try {
  if (thread_control != nullptr) {
    thread_control->check();
  }
  return false;
} catch (const UserError&) {
  return true;
}

}  // namespace cubit::sql
