#include "catalog/lease.hpp"

#include <fcntl.h>

#include <cerrno>
#include <map>
#include <mutex>
#include <system_error>
#include <utility>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"

namespace cubit::catalog {
namespace {

/// A lock goes when its file is closed.
bool control_lock(const Descriptor& file, int command, struct flock& lock) {
  return ::fcntl(file.number(), command, &lock) == 0;
}

struct flock byte_of(std::int64_t number) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = number, .l_len = 1};
}

class FileLeases final : public Leases {
 public:
  explicit FileLeases(std::string path) : path_(std::move(path)) {}

  bool try_acquire(std::int64_t number) override {
    Descriptor file(path_, O_RDWR | O_CREAT);
    struct flock lock = byte_of(number);
    if (file.is_open() && control_lock(file, F_OFD_SETLK, lock)) {
      const std::scoped_lock guard(mutex_);
      held_.emplace(number, std::move(file));
      return true;
    }
    if (!file.is_open() || (errno != EAGAIN && errno != EACCES)) {
      fail(errno);
    }
    return false;
  }

  void release(std::int64_t number) noexcept override {
    const std::scoped_lock guard(mutex_);
    held_.erase(number);
  }

  bool is_held(std::int64_t number) override {
    const Descriptor file(path_, O_RDONLY);
    if (!file.is_open() && errno == ENOENT) {
      return false;
    }
    struct flock lock = byte_of(number);
    if (!file.is_open() || !control_lock(file, F_OFD_GETLK, lock)) {
      fail(errno);
    }
    return lock.l_type != F_UNLCK;
  }

 private:
  [[noreturn]] void fail(int error) const {
    throw UserError(ErrorCode::kIo, "Cannot lock {}: {}.", path_, std::generic_category().message(error));
  }

  std::string path_;
  std::mutex mutex_;
  std::map<std::int64_t, Descriptor> held_;
};

}  // namespace

std::unique_ptr<Leases> file_leases(std::string path) {
  return std::make_unique<FileLeases>(std::move(path));
}

std::int64_t lease_number(std::string_view name) {
  constexpr std::uint64_t kFirst = std::uint64_t{1} << 59;
  return static_cast<std::int64_t>(kFirst + (hash_text(name) % kFirst));
}

bool Lease::try_acquire(std::int64_t number) {
  release();
  number_ = leases_.try_acquire(number) ? number : 0;
  return acquired();
}

void Lease::release() {
  if (acquired()) {
    leases_.release(std::exchange(number_, 0));
  }
}

}  // namespace cubit::catalog
