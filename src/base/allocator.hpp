#pragma once

#include <cstdint>

namespace cubit {

/// Gives the memory that the allocator holds for reuse back to the system.
void release_free_memory();

/// What the calling thread has got from malloc, less what it has freed. Always 0 without jemalloc.
std::int64_t thread_net_bytes();

}  // namespace cubit
