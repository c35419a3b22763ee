#pragma once

#include <map>
#include <mutex>

#include "base/remote/object_copy.hpp"

namespace cubit {

/// Keeps the files of one folder under a prefix in S3, and leaves every other path to `others`. A file is
/// uploaded when it is synced; one that never is, as a spill file, stays on this machine.
///
/// What has been read of objects is cached on the local disk. Past `cache_bytes`, the copies that were opened
/// longest ago are dropped, and each frees its space when its last mapping goes.
class BucketFiles final : public FileSystem {
 public:
  BucketFiles(FileSystem& others, const std::string& folder, const std::string& url,
              std::uint64_t cache_bytes);

  std::unique_ptr<WritableFile> create(const std::string& path) override;
  std::shared_ptr<const MappedFile> map(const std::string& path) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  void create_folders(const std::string& path) override { others_.create_folders(path); }
  void sync_folder(const std::string& path) override { others_.sync_folder(path); }
  std::vector<std::string> list(const std::string& folder) override;

  /// How often the file's copy was dropped. Whoever keeps a mapping should map it anew when this changes.
  std::uint64_t times_dropped(const std::string& path);

 private:
  class Upload;

  struct Entry {
    std::shared_ptr<const ScratchFile> unsent;
    std::shared_ptr<const ObjectCopy> copy;
    std::uint64_t last_opened = 0;
    std::uint64_t times_dropped = 0;
  };

  bool is_own(const std::string& path) const { return path.starts_with(folder_); }
  std::string url_of(const std::string& path) const { return url_ + path.substr(folder_.size()); }
  void trim();

  FileSystem& others_;
  std::string folder_;  ///< These two end in '/'.
  std::string url_;
  std::uint64_t cache_bytes_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;  ///< By path.
  std::uint64_t clock_ = 0;
};

}  // namespace cubit
