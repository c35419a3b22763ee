#include "base/descriptor.hpp"

#include <unistd.h>

#include <cerrno>

namespace cubit {

Descriptor::~Descriptor() {
  if (is_open()) {
    ::close(number_);
  }
}

bool Descriptor::write_at(std::uint64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::pwrite(number_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written >= 0) {
      offset += written;
      bytes = bytes.subspan(written);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace cubit
