#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace cubit {

/// A new file. Any thread may write, to ranges that do not overlap.
class WritableFile {
 public:
  virtual ~WritableFile() = default;
  virtual void write_at(std::uint64_t offset, std::span<const std::byte> bytes) = 0;

  /// Once this returns, the bytes survive power loss; the name does so after `sync_folder`.
  virtual void sync() = 0;

  /// Lets the disk start on what `sync` will wait for.
  virtual void begin_sync() {}
};

/// The bytes of a file that no longer changes. They stay readable even if the file is removed.
class MappedFile {
 public:
  virtual ~MappedFile() = default;
  virtual std::span<const std::byte> bytes() const = 0;

  /// Says that what has been read need not stay in memory. It can still be read again.
  virtual void release() const {}
};

/// Every file that cubit writes goes through this, so that tests can fail each step.
/// Failures throw UserError: kNotFound for a missing file, else kIo. Any thread may call any method.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  /// Fails if the file exists.
  virtual std::unique_ptr<WritableFile> create(const std::string& path) = 0;
  virtual std::shared_ptr<const MappedFile> map(const std::string& path) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;

  /// Does nothing if the file is absent.
  virtual void remove(const std::string& path) = 0;

  /// Makes the folder and its parents, durably.
  virtual void create_folders(const std::string& path) = 0;
  virtual void sync_folder(const std::string& path) = 0;

  /// The names of the files in a folder; none if it is absent.
  virtual std::vector<std::string> list(const std::string& folder) = 0;
};

/// The machine's own disks.
FileSystem& local_file_system();

/// Files that live only as long as this object or a mapping of them.
std::unique_ptr<FileSystem> make_memory_file_system();

}  // namespace cubit
