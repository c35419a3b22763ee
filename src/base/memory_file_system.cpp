#include <map>
#include <mutex>

#include "base/buffer.hpp"
#include "base/error.hpp"
#include "base/file_system.hpp"

namespace cubit {
namespace {

struct MemoryFile final : MappedFile {
  std::span<const std::byte> bytes() const override { return content; }

  std::mutex writing;
  Buffer<std::byte> content;
};

class MemoryWriter final : public WritableFile {
 public:
  explicit MemoryWriter(std::shared_ptr<MemoryFile> file) : file_(std::move(file)) {}

  void write_at(std::uint64_t offset, std::span<const std::byte> bytes) override {
    const std::scoped_lock lock(file_->writing);
    file_->content.resize(std::max(file_->content.size(), offset + bytes.size()), std::byte{0});
    std::ranges::copy(bytes, file_->content.data() + offset);
  }

  void sync() override {}

 private:
  std::shared_ptr<MemoryFile> file_;
};

class MemoryFileSystem final : public FileSystem {
 public:
  std::unique_ptr<WritableFile> create(const std::string& path) override {
    const std::scoped_lock lock(mutex_);
    const auto [entry, added] = files_.emplace(path, std::make_shared<MemoryFile>());
    if (!added) {
      throw UserError(ErrorCode::kIo, "Cannot create {}: it exists.", path);
    }
    return std::make_unique<MemoryWriter>(entry->second);
  }

  std::shared_ptr<const MappedFile> map(const std::string& path) override {
    const std::scoped_lock lock(mutex_);
    return find(path);
  }

  void rename(const std::string& from, const std::string& to) override {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<MemoryFile> file = find(from);
    files_.erase(from);
    files_[to] = std::move(file);
  }

  void remove(const std::string& path) override {
    const std::scoped_lock lock(mutex_);
    files_.erase(path);
  }

  void create_folders(const std::string& /*path*/) override {}
  void sync_folder(const std::string& /*path*/) override {}

  std::vector<std::string> list(const std::string& folder) override {
    const std::scoped_lock lock(mutex_);
    const std::string prefix = folder + '/';
    std::vector<std::string> names;
    for (const auto& [path, file] : files_) {
      if (path.starts_with(prefix) && path.find('/', prefix.size()) == std::string::npos) {
        names.push_back(path.substr(prefix.size()));
      }
    }
    return names;
  }

 private:
  std::shared_ptr<MemoryFile> find(const std::string& path) const {
    const auto entry = files_.find(path);
    if (entry == files_.end()) {
      throw UserError(ErrorCode::kNotFound, "Cannot open {}: there is no such file.", path);
    }
    return entry->second;
  }

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<MemoryFile>> files_;
};

}  // namespace

std::unique_ptr<FileSystem> make_memory_file_system() { return std::make_unique<MemoryFileSystem>(); }

}  // namespace cubit
