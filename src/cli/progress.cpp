#include "cli/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>
#include <condition_variable>
#include <cstdio>

#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/output/terminal.hpp"

namespace cubit::cli {
namespace {

using std::chrono_literals::operator""ms;

constexpr const char* kClearLine = "\r\033[K";

void rewrite_line(std::string line) {
  // A line that wrapped could not be rewritten. The figures are at its two ends.
  constexpr std::size_t kNarrowest = 20;
  if (winsize size{}; ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col >= kNarrowest &&
                      line.size() >= size.ws_col) {
    const std::size_t kept = (size.ws_col - 4) / 2;
    line.replace(kept, line.size() - (2 * kept), "...");
  }
  std::fputs((kClearLine + printable_lines(line)).c_str(), stderr);
}

}  // namespace

std::string describe(const StepProgress& step) {
  if (step.done == 0 || step.seconds <= 0) {
    return step.seconds < 1 ? step.name
                            : fmt::format("{}: {} so far", step.name, format_seconds(step.seconds));
  }
  const double rate = static_cast<double>(step.done) / step.seconds;
  const bool bounded = step.total >= step.done;
  return fmt::format(
      "{}: {}{} {}, {} {}/s{}", step.name, with_commas(step.done),
      bounded ? " of " + with_commas(step.total) : "", step.unit, with_commas(std::llround(rate)), step.unit,
      bounded ? fmt::format(", {} left", format_seconds(static_cast<double>(step.total - step.done) / rate))
              : "");
}

Progress::Progress() : display_([this](const std::stop_token& stop) { show(stop); }) {}

void Progress::begin_step(std::string_view name, std::uint64_t total, std::string_view unit) {
  const std::scoped_lock lock(mutex_);
  step_ = {std::string(name), total, std::string(unit)};
  step_began_ = Clock::now();
  done_ = 0;
}

void Progress::show(const std::stop_token& stop) {
  const bool terminal = ::isatty(STDERR_FILENO) != 0;
  bool shown = false;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex_);
  // In a log, lines come ever more rarely.
  for (auto pause = 500ms; !stopped.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
       pause = terminal ? 100ms : std::min(pause * 2, 30'000ms)) {
    if (step_.name.empty()) {
      continue;
    }
    step_.done = done_;
    step_.seconds = std::chrono::duration<double>(Clock::now() - step_began_).count();
    if (terminal) {
      rewrite_line(describe(step_));
      shown = true;
    } else {
      tell(describe(step_));
    }
  }
  if (shown) {
    std::fputs(kClearLine, stderr);
  }
}

}  // namespace cubit::cli
