#include "base/remote/scratch_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include "base/error.hpp"

namespace cubit {
namespace {

const char* cache_folder() {
  const char* folder = std::getenv("CUBIT_CACHE");
  return folder != nullptr ? folder : "/var/tmp";
}

[[noreturn]] void fail_to_cache() {
  throw UserError(ErrorCode::kIo, "Cannot write to the cache in {}: {}. Name another folder in CUBIT_CACHE.",
                  cache_folder(), std::generic_category().message(errno));
}

}  // namespace

ScratchFile::ScratchFile() {
  std::string path = std::string(cache_folder()) + "/cubit-XXXXXX";
  descriptor_ = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) {
    fail_to_cache();
  }
  ::unlink(path.c_str());
}

ScratchFile::~ScratchFile() { ::close(descriptor_); }

void ScratchFile::write_at(std::uint64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written <= 0) {
      fail_to_cache();
    }
    offset += written;
    bytes = bytes.subspan(written);
  }
}

std::shared_ptr<const MappedFile> ScratchFile::map() const {
  return local_file_system().map("/proc/self/fd/" + std::to_string(descriptor_));
}

}  // namespace cubit
