#include <cstdlib>
#include <optional>

#include "base/units.hpp"
#include "cli/arguments.hpp"
#include "cli/interrupt.hpp"
#include "cli/output/terminal.hpp"
#include "engine/core.hpp"
#include "engine/engine.hpp"
#include "engine/serving/query_service.hpp"

namespace cubit::cli {
namespace {

constexpr int kKilledBySignal = 128;

int run(const Arguments& arguments, std::optional<engine::Engine>& engine) {
  try {
    catch_interrupts();
    engine.emplace(engine::EngineOptions{
        .home = arguments.home, .memory_bytes = arguments.memory.empty() ? 0 : parse_size(arguments.memory)});
    return arguments.command(*engine, arguments);
  } catch (const std::bad_alloc&) {
    tell("Error: The machine ran out of memory. Set a lower budget with --memory.");
  } catch (const std::exception& error) {
    tell(fmt::format("Error: {}", error.what()));
  }
  return last_interrupt() == 0 ? EXIT_FAILURE : kKilledBySignal + last_interrupt();
}

}  // namespace
}  // namespace cubit::cli

/// Read by jemalloc when it starts. With one arena, what DuckDB's threads free serves cubit's, and the
/// reverse. By default it would give a large buffer back to the kernel at once, and the next would be zeroed.
extern "C" const char* const malloc_conf = "thp:always,narenas:1,oversize_threshold:0";

int main(int count, char** words) {
  const auto parsed = cubit::cli::parse_arguments(count, words);
  if (const int* status = std::get_if<int>(&parsed)) {
    return *status;
  }
  std::optional<cubit::engine::Engine> engine;
  const int status = cubit::cli::run(*std::get_if<cubit::cli::Arguments>(&parsed), engine);
  if (engine) {
    engine->core().queries().stop_serving();
  }
  // Everything is on disk by now, and taking the engine apart would take longer than most queries.
  std::_Exit(status);
}
