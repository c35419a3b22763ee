#include "engine/faulty_disk.hpp"

#include <sqlite3.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "base/error.hpp"

namespace cubit::test {
namespace {

FaultyDisk* current = nullptr;

// A commit writes many pages to the journal, then to the database. The first two of each run stand for all.
std::atomic<int> last_descriptor = -1;
std::atomic<int> run_length = 0;

ssize_t metastore_write(int descriptor, const void* bytes, std::size_t size, off_t offset) {
  run_length = last_descriptor.exchange(descriptor) == descriptor ? run_length + 1 : 0;
  errno = current->next_step(/*grows=*/true, /*counted=*/run_length < 2);
  return errno == 0 ? ::pwrite(descriptor, bytes, size, offset) : -1;
}

int metastore_truncate(int descriptor, off_t size) {
  last_descriptor = -1;
  errno = current->next_step(/*grows=*/false);
  return errno == 0 ? ::ftruncate(descriptor, size) : -1;
}

}  // namespace

class FaultyDisk::File final : public WritableFile {
 public:
  File(FaultyDisk& disk, const std::string& path)
      : disk_(disk), path_(path), file_(local_file_system().create(path)) {}

  void write_at(std::uint64_t offset, std::span<const std::byte> bytes) override {
    disk_.step(/*grows=*/true, path_);
    file_->write_at(offset, bytes);
    set_synced(false);
  }

  void sync() override {
    disk_.step(/*grows=*/true, path_);
    set_synced(true);
  }

 private:
  void set_synced(bool synced) {
    const std::scoped_lock lock(disk_.mutex_);
    disk_.written_[path_].bytes = synced;
  }

  FaultyDisk& disk_;
  std::string path_;
  std::unique_ptr<WritableFile> file_;
};

FaultyDisk::FaultyDisk() {
  current = this;
  sqlite3_vfs* vfs = sqlite3_vfs_find(nullptr);
  const char* write = vfs->xGetSystemCall(vfs, "pwrite64") != nullptr ? "pwrite64" : "pwrite";
  ensure(vfs->xGetSystemCall(vfs, write) != nullptr, "SQLite writes with neither pwrite nor pwrite64");
  vfs->xSetSystemCall(vfs, write, reinterpret_cast<sqlite3_syscall_ptr>(metastore_write));
  vfs->xSetSystemCall(vfs, "ftruncate", reinterpret_cast<sqlite3_syscall_ptr>(metastore_truncate));
}

FaultyDisk::~FaultyDisk() {
  sqlite3_vfs* vfs = sqlite3_vfs_find(nullptr);
  vfs->xSetSystemCall(vfs, nullptr, nullptr);
  current = nullptr;
}

bool FaultyDisk::run_with_fault(Fault fault, int step, const std::function<void()>& action) {
  std::unique_lock lock(mutex_);
  fault_ = fault;
  steps_left_ = step;
  written_.clear();
  lock.unlock();
  action();
  lock.lock();
  if (fault == Fault::kPowerLoss) {
    lose_unsynced();
  }
  steps_left_ = -1;
  return std::exchange(struck_, false);
}

void FaultyDisk::lose_unsynced() {
  for (const auto& [path, durable] : written_) {
    if (!durable.name) {
      std::filesystem::remove(path);
    } else if (!durable.bytes) {
      std::filesystem::resize_file(path, std::filesystem::file_size(path) / 2);
    }
  }
}

int FaultyDisk::next_step(bool grows, bool counted) {
  const std::scoped_lock lock(mutex_);
  const bool strikes = counted && steps_left_ >= 0 && steps_left_-- == 0;
  struck_ |= strikes;
  switch (fault_) {
    case Fault::kError:
      return strikes ? EIO : 0;
    case Fault::kFull:
      return struck_ && grows ? ENOSPC : 0;
    default:
      return struck_ ? EIO : 0;
  }
}

void FaultyDisk::step(bool grows, const std::string& path) {
  if (const int error = next_step(grows)) {
    throw UserError(ErrorCode::kIo, "Cannot use {}: {}.", path, std::generic_category().message(error));
  }
}

std::unique_ptr<WritableFile> FaultyDisk::create(const std::string& path) {
  step(/*grows=*/true, path);
  auto file = std::make_unique<File>(*this, path);
  const std::scoped_lock lock(mutex_);
  written_[path] = {};
  return file;
}

std::shared_ptr<const MappedFile> FaultyDisk::map(const std::string& path) {
  before_map();
  step(/*grows=*/false, path);
  ++maps_;
  return local_file_system().map(path);
}

void FaultyDisk::rename(const std::string& from, const std::string& to) {
  step(/*grows=*/false, from);
  local_file_system().rename(from, to);
  const std::scoped_lock lock(mutex_);
  written_[to] = {.bytes = !written_.contains(from) || written_[from].bytes};
  written_.erase(from);
}

void FaultyDisk::remove(const std::string& path) {
  step(/*grows=*/false, path);
  local_file_system().remove(path);
  const std::scoped_lock lock(mutex_);
  written_.erase(path);
}

void FaultyDisk::create_folders(const std::string& path) {
  step(/*grows=*/false, path);
  local_file_system().create_folders(path);
}

void FaultyDisk::sync_folder(const std::string& path) {
  step(/*grows=*/false, path);
  const std::scoped_lock lock(mutex_);
  for (auto& [file, durable] : written_) {
    durable.name |= std::filesystem::path(file).parent_path() == path;
  }
}

std::vector<std::string> FaultyDisk::list(const std::string& folder) {
  step(/*grows=*/false, folder);
  return local_file_system().list(folder);
}

}  // namespace cubit::test
