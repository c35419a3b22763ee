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

Descriptor make_nameless_file() {
  std::string path = std::string(cache_folder()) + "/cubit-XXXXXX";
  Descriptor file(::mkostemp(path.data(), O_CLOEXEC));
  if (!file.is_open()) {
    fail_to_cache();
  }
  ::unlink(path.c_str());
  return file;
}

}  // namespace

ScratchFile::ScratchFile() : file_(make_nameless_file()) {}

void ScratchFile::write_at(std::uint64_t offset, std::span<const std::byte> bytes) const {
  if (!file_.write_at(offset, bytes)) {
    fail_to_cache();
  }
}

std::shared_ptr<const MappedFile> ScratchFile::map() const {
  return local_file_system().map("/proc/self/fd/" + std::to_string(file_.number()));
}

}  // namespace cubit
