#include "base/allocator.hpp"

#include <cstddef>

// Null unless the program is linked with jemalloc.
extern "C" [[gnu::weak]] int mallctl(const char* name, void* old_value, std::size_t* old_size,
                                     void* new_value, std::size_t new_size);

namespace cubit {

void release_free_memory() {
  if (mallctl != nullptr) {
    mallctl("arena.4096.purge", nullptr, nullptr, nullptr, 0);  // 4096 stands for all arenas.
  }
}

std::int64_t thread_net_bytes() {
  const auto counter = [](const char* name) {
    static const std::uint64_t kNone = 0;
    const std::uint64_t* address = &kNone;
    std::size_t size = sizeof(address);
    if (mallctl != nullptr) {
      mallctl(name, static_cast<void*>(&address), &size, nullptr, 0);
    }
    return address;
  };
  thread_local const std::uint64_t* allocated = counter("thread.allocatedp");
  thread_local const std::uint64_t* freed = counter("thread.deallocatedp");
  return static_cast<std::int64_t>(*allocated - *freed);
}

}  // namespace cubit
