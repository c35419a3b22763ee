#pragma once

namespace cubit {

/// Gives the memory that the allocator holds for reuse back to the system.
void release_free_memory();

}  // namespace cubit
