#include "base/file_system.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/descriptor.hpp"
#include "base/error.hpp"

namespace cubit {
namespace {

[[noreturn]] void fail(std::string_view action, const std::string& path, int error = errno) {
  const bool full = error == ENOSPC || error == EDQUOT;
  throw UserError(error == ENOENT ? ErrorCode::kNotFound : ErrorCode::kIo, "Cannot {} {}: {}.{}", action,
                  path, std::generic_category().message(error),
                  full ? " Free some disk space and try again." : "");
}

Descriptor open_or_fail(const std::string& path, int flags) {
  Descriptor file(path, flags);
  if (!file.is_open()) {
    fail((flags & O_CREAT) != 0 ? "create" : "open", path);
  }
  return file;
}

class LocalWritableFile final : public WritableFile {
 public:
  explicit LocalWritableFile(const std::string& path)
      : path_(path), file_(open_or_fail(path, O_WRONLY | O_CREAT | O_EXCL)) {}

  void write_at(std::uint64_t offset, std::span<const std::byte> bytes) override {
    if (!file_.write_at(offset, bytes)) {
      fail("write", path_);
    }
  }

  void begin_sync() override { ::sync_file_range(file_.number(), 0, 0, SYNC_FILE_RANGE_WRITE); }

  void sync() override {
    if (::fsync(file_.number()) != 0) {
      fail("sync", path_);
    }
  }

 private:
  std::string path_;
  Descriptor file_;
};

class LocalMappedFile final : public MappedFile {
 public:
  explicit LocalMappedFile(const std::string& path) {
    const Descriptor file = open_or_fail(path, O_RDONLY);
    struct stat status{};
    if (::fstat(file.number(), &status) != 0) {
      fail("read", path);
    }
    size_ = status.st_size;
    if (size_ > 0) {
      start_ = ::mmap(nullptr, size_, PROT_READ, MAP_SHARED, file.number(), 0);
      if (start_ == MAP_FAILED) {
        fail("map", path);
      }
    }
  }
  LocalMappedFile(const LocalMappedFile&) = delete;
  LocalMappedFile& operator=(const LocalMappedFile&) = delete;
  ~LocalMappedFile() override { ::munmap(start_, size_); }

  std::span<const std::byte> bytes() const override { return {static_cast<const std::byte*>(start_), size_}; }

  void release() const override { ::madvise(start_, size_, MADV_DONTNEED); }

 private:
  void* start_ = nullptr;
  std::size_t size_ = 0;
};

class LocalFileSystem final : public FileSystem {
 public:
  std::unique_ptr<WritableFile> create(const std::string& path) override {
    return std::make_unique<LocalWritableFile>(path);
  }

  std::shared_ptr<const MappedFile> map(const std::string& path) override {
    return std::make_shared<LocalMappedFile>(path);
  }

  void rename(const std::string& from, const std::string& to) override {
    if (::rename(from.c_str(), to.c_str()) != 0) {
      fail("rename", from);
    }
  }

  void remove(const std::string& path) override {
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) {
      fail("remove", path);
    }
  }

  void create_folders(const std::string& path) override {
    const std::filesystem::path folder = std::filesystem::absolute(path);
    if (::access(folder.c_str(), F_OK) == 0) {
      return;
    }
    create_folders(folder.parent_path());
    if (::mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST) {
      fail("create the folder", path);
    }
    sync_folder(folder.parent_path());
  }

  void sync_folder(const std::string& path) override {
    if (::fsync(open_or_fail(path, O_RDONLY | O_DIRECTORY).number()) != 0) {
      fail("sync", path);
    }
  }

  std::vector<std::string> list(const std::string& folder) override {
    std::vector<std::string> names;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
      names.push_back(entry.path().filename());
    }
    if (error && error.value() != ENOENT) {
      fail("list", folder, error.value());
    }
    return names;
  }
};

}  // namespace

FileSystem& local_file_system() {
  static LocalFileSystem files;
  return files;
}

}  // namespace cubit
