#include "base/buffer.hpp"

#include <cstdlib>
#include <new>

#include "base/meter.hpp"

namespace cubit {

void* reallocate_buffer(void* memory, std::size_t old_bytes, std::size_t new_bytes) {
  if (new_bytes >= old_bytes + Meter::kLarge) {
    Meter::before_allocating(new_bytes - old_bytes);
  }
  void* moved = std::realloc(memory, new_bytes + kBufferPadding);
  if (moved == nullptr) {
    throw std::bad_alloc();
  }
  return moved;
}

void free_buffer(void* memory) noexcept { std::free(memory); }

}  // namespace cubit
