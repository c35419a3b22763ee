#include "cli/interrupt.hpp"

#include <atomic>
#include <csignal>

namespace cubit::cli {
namespace {

std::atomic<Control*> target = nullptr;
std::atomic<int> last_signal = 0;

void on_interrupt(int number) {
  Control* const control = target.load();
  if (control == nullptr || control->cancelled()) {
    std::signal(number, SIG_DFL);
    std::raise(number);
    return;
  }
  last_signal = number;
  control->cancel();
}

}  // namespace

void catch_interrupts() {
  // Without SA_RESTART, so that the shell stops waiting for a line.
  struct sigaction action{};
  action.sa_handler = on_interrupt;
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
  // Passing a limit on file size is then a failed write, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
}

int last_interrupt() { return last_signal; }

CancelOnSignal::CancelOnSignal(Control& control) { target = &control; }
CancelOnSignal::~CancelOnSignal() { target = nullptr; }

}  // namespace cubit::cli
