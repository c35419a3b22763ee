#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "base/control.hpp"
#include "engine/definitions/project.hpp"

namespace cubit::engine {

class Core;

/// Something that a server does for a cube time and again. It fires on one node, and on a thread of its own,
/// so it never waits for the queue: it may do short work itself, by `run_job` with a routine job, and should
/// submit long work to the JobQueue. It never overlaps itself for one cube. After it throws, it fires less
/// and less often until it succeeds.
struct Trigger {
  std::string_view name;

  /// From the start of one firing to that of the next; nothing if the cube has no use for it.
  std::optional<Duration> (*period)(const Cube& cube);

  /// `control` is cancelled when the server stops.
  void (*fire)(Core& core, const std::shared_ptr<const Project>& project, const Cube& cube, Control& control);
};

std::span<const Trigger> triggers();

}  // namespace cubit::engine
