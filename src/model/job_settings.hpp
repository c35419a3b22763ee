#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "model/definition.hpp"

namespace cubit {

/// How a cube's builds run on Spark.
struct SparkSettings {
  std::map<std::string, std::string> properties;  ///< Spark's own.
  std::string work_folder;                        ///< That the executors share; empty for the home.
  std::string task_program;                       ///< cubit on the executors; empty for this one's path.
  std::uint64_t task_memory_bytes = std::uint64_t{1} << 30;
  std::uint64_t split_bytes = std::uint64_t{1} << 30;  ///< Of source files, for one task at most.
  std::size_t dictionary_tasks = 0;                    ///< For each dictionary; 0 goes by its new values.
};

/// What a cube's `settings` ask for its jobs. 0 leaves it to the process.
struct JobSettings {
  std::uint64_t memory_bytes = 0;
  std::size_t threads = 0;
  bool on_spark = false;
  SparkSettings spark;
};

/// Throws UserError(kInvalidDefinition) for a key that is unknown or a value that is wrong.
JobSettings job_settings_of(const CubeDefinition& cube);

}  // namespace cubit
