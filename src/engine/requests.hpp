#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/file_system.hpp"
#include "sql/parameter.hpp"

/// What callers ask of the Engine. An empty `project` means the home's only one.
namespace cubit::engine {

class Caller;

struct EngineOptions {
  std::string home;

  /// For segment and spill files. Must outlive the engine.
  FileSystem* files = &local_file_system();

  /// For each build and query; 0 follows the machine or its cgroup.
  std::uint64_t memory_bytes = 0;

  /// How long a replaced segment's file is kept for readers that began before the swap.
  std::chrono::seconds grace{60};

  std::function<std::chrono::system_clock::time_point()> clock = std::chrono::system_clock::now;
};

struct ApplyRequest {
  std::string path;      ///< Of a YAML file.
  bool dry_run = false;  ///< Only report what would change.
  bool force = false;    ///< Allow discarding built data.
  std::string project;   ///< For a file that names none; else it goes into "default".
};

struct CubeName {
  std::string cube;
  std::string project;
};

/// A cube and the range [from, to), each as a user types it ("2024-01-31"), or empty to leave it open.
struct RangeRequest {
  std::string cube;
  std::string from;
  std::string to;
  bool force = false;  ///< Allow discarding rows that the source no longer has.
  std::string project;
  std::string engine;  ///< "local" or "spark", in place of the cube's own.
};

struct QueryOptions {
  bool use_cubes = true;
  bool pushdown = true;   ///< If not, reading fact rows from the source is a UserError(kNoCube).
  bool use_cache = true;  ///< If not, nothing that an earlier query worked out is used.
  std::string project;
  std::vector<sql::Parameter> parameters;  ///< The values of $1, $2, ... or of each ? in turn.
  std::shared_ptr<const Caller> caller;    ///< Null for the home's owner.
  std::chrono::milliseconds timeout{0};    ///< If not 0, and shorter than the server's.
};

}  // namespace cubit::engine
