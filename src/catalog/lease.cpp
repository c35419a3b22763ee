#include "catalog/lease.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "base/error.hpp"

namespace cubit::catalog {
namespace {

[[noreturn]] void fail(const std::string& path, int error) {
  throw UserError(ErrorCode::kIo, "Cannot lock {}: {}.", path, std::generic_category().message(error));
}

struct flock byte_of(std::int64_t number) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = number, .l_len = 1};
}

}  // namespace

bool Lease::try_acquire(std::int64_t number) {
  release();
  descriptor_ = ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  struct flock lock = byte_of(number);
  if (descriptor_ >= 0 && ::fcntl(descriptor_, F_OFD_SETLK, &lock) == 0) {
    return true;
  }
  if (descriptor_ < 0 || (errno != EAGAIN && errno != EACCES)) {
    fail(path_, errno);
  }
  return false;
}

void Lease::release() {
  if (descriptor_ >= 0) {
    ::close(std::exchange(descriptor_, -1));
  }
}

bool Lease::is_held(const std::string& path, std::int64_t number) {
  Lease probe(path);
  probe.descriptor_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (probe.descriptor_ < 0 && errno == ENOENT) {
    return false;
  }
  struct flock lock = byte_of(number);
  if (probe.descriptor_ < 0 || ::fcntl(probe.descriptor_, F_OFD_GETLK, &lock) != 0) {
    fail(path, errno);
  }
  return lock.l_type != F_UNLCK;
}

}  // namespace cubit::catalog
