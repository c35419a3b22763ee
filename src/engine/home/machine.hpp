#pragma once

#include <cstdint>
#include <string>

namespace cubit::engine {

/// The machine's memory, or the lowest limit of this process's control groups if that is less.
/// `root` is what /proc and /sys lie under.
std::uint64_t usable_memory(const std::string& root = {});

/// How many segments a process keeps open: 20,000, or more where the kernel allows more mappings than usual.
std::size_t max_open_segments();
std::size_t read_max_open_segments(const std::string& root);

std::string host_name();

}  // namespace cubit::engine
