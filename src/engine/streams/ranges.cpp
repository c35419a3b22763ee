#include "engine/streams/ranges.hpp"

#include "engine/core.hpp"
#include "engine/definitions/project.hpp"

namespace cubit::engine {

std::string describe_offsets(TimeRange range) {
  const auto spelled = [](std::int64_t offset) {
    return offset == kOpenStart || offset == kOpenEnd ? "..." : std::to_string(offset);
  };
  return fmt::format("offsets [{}, {})", spelled(range.start), spelled(range.end));
}

std::string describe_range(const Cube& cube, TimeRange range) {
  return cube.fact().is_stream() ? describe_offsets(range) : format_range(range);
}

bool has_offsets(Core& core, const catalog::Job& job) {
  if (job.range == TimeRange{}) {
    return false;
  }
  const std::shared_ptr<const Project> project = core.project(job.project);
  const Cube* cube = project->find_cube(job.cube);
  return cube != nullptr && cube->fact().is_stream();
}

}  // namespace cubit::engine
