#pragma once

#include <cstddef>
#include <cstdint>

#include "model/definition.hpp"

namespace cubit {

/// What a cube's `settings` ask for its jobs. 0 leaves it to the process.
struct JobSettings {
  std::uint64_t memory_bytes = 0;
  std::size_t threads = 0;
};

/// Throws UserError(kInvalidDefinition) for a key that is unknown or a value that is wrong.
JobSettings job_settings_of(const CubeDefinition& cube);

}  // namespace cubit
