#include "model/job_settings.hpp"

#include "model/mistake.hpp"

namespace cubit {

JobSettings job_settings_of(const CubeDefinition& cube) {
  constexpr std::uint64_t kLeastBytes = std::uint64_t{16} << 20;
  JobSettings settings;
  for (const auto& [key, value] : cube.settings) {
    if (key == "memory") {
      settings.memory_bytes = parse_at(value, parse_size);
      if (settings.memory_bytes < kLeastBytes) {
        throw mistake(value, "A job cannot run in {}. Give at least 16MB.", value.text);
      }
    } else if (key == "threads") {
      settings.threads = parse_count(value);
    } else {
      throw mistake(value, "A cube's settings have no '{}'. They are memory and threads.", key);
    }
  }
  return settings;
}

}  // namespace cubit
