#pragma once

#include <cstdint>
#include <string>

namespace cubit::engine {

/// The machine's memory, or the lowest limit of this process's control groups if that is less.
/// `root` is what /proc and /sys lie under.
std::uint64_t usable_memory(const std::string& root = {});

std::string host_name();

}  // namespace cubit::engine
