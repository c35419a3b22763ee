#include "engine/home/machine.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

namespace cubit::engine {
namespace {

/// A group is bound by its ancestors' limits too. Where there is none, the file is absent or says "max".
std::uint64_t lowest_limit(const std::string& mount, std::filesystem::path group, const char* file,
                           std::uint64_t lowest) {
  while (true) {
    if (std::uint64_t limit = 0; std::ifstream(mount / group.relative_path() / file) >> limit) {
      lowest = std::min(lowest, limit);
    }
    if (!group.has_relative_path()) {
      return lowest;
    }
    group = group.parent_path();
  }
}

}  // namespace

std::uint64_t usable_memory(const std::string& root) {
  std::uint64_t bytes = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES)) * ::sysconf(_SC_PAGESIZE);
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    if (controllers.empty()) {
      bytes = lowest_limit(root + "/sys/fs/cgroup", group, "memory.max", bytes);
    } else if (controllers == "memory") {
      bytes = lowest_limit(root + "/sys/fs/cgroup/memory", group, "memory.limit_in_bytes", bytes);
    }
  }
  return bytes;
}

std::size_t read_max_open_segments(const std::string& root) {
  // Of the usual 65,530. An old snapshot's segments, threads and the allocator need the rest.
  constexpr std::size_t kUsualMappings = 65'530;
  constexpr std::size_t kUsualSegments = 20'000;
  std::size_t mappings = 0;
  std::ifstream(root + "/proc/sys/vm/max_map_count") >> mappings;
  return std::max(mappings, kUsualMappings) * kUsualSegments / kUsualMappings;
}

std::size_t max_open_segments() {
  static const std::size_t kMost = read_max_open_segments("");
  return kMost;
}

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace cubit::engine
