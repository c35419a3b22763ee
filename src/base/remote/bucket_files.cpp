#include "base/remote/bucket_files.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/open_files.hpp"

namespace cubit {

class BucketFiles::Upload final : public WritableFile {
 public:
  Upload(BucketFiles& files, std::string path) : files_(files), path_(std::move(path)) {
    const std::scoped_lock lock(files_.mutex_);
    files_.entries_[path_].unsent = file_;
  }

  void write_at(std::uint64_t offset, std::span<const std::byte> bytes) override {
    file_->write_at(offset, bytes);
  }

  void sync() override {
    s3::write(files_.url_of(path_), file_->map()->bytes());
    const std::scoped_lock lock(files_.mutex_);
    files_.entries_.erase(path_);
  }

 private:
  BucketFiles& files_;
  std::string path_;
  std::shared_ptr<const ScratchFile> file_ = std::make_shared<ScratchFile>();
};

BucketFiles::BucketFiles(FileSystem& others, const std::string& folder, const std::string& url,
                         std::uint64_t cache_bytes)
    : others_(others),
      folder_(folder + '/'),
      url_(url.ends_with('/') ? url : url + '/'),
      cache_bytes_(cache_bytes) {
  allow_many_files();
}

std::unique_ptr<WritableFile> BucketFiles::create(const std::string& path) {
  return is_own(path) ? std::make_unique<Upload>(*this, path) : others_.create(path);
}

std::shared_ptr<const MappedFile> BucketFiles::map(const std::string& path) {
  if (!is_own(path)) {
    return others_.map(path);
  }
  std::unique_lock lock(mutex_);
  if (const auto found = entries_.find(path); found != entries_.end()) {
    Entry& entry = found->second;
    entry.last_opened = ++clock_;
    if (entry.unsent || entry.copy) {
      return entry.unsent ? entry.unsent->map() : entry.copy;
    }
  }
  lock.unlock();
  const auto copy = std::make_shared<ObjectCopy>(s3::describe(url_of(path)), [this] { trim(); });
  lock.lock();
  entries_[path].last_opened = ++clock_;
  return entries_[path].copy = copy;
}

void BucketFiles::trim() {
  constexpr std::size_t kMaxCopies = 20'000;
  const std::scoped_lock lock(mutex_);
  std::vector<Entry*> copies;
  std::uint64_t bytes = 0;
  for (auto& [path, entry] : entries_) {
    if (entry.copy) {
      copies.push_back(&entry);
      bytes += entry.copy->bytes_on_disk();
    }
  }
  if (bytes <= cache_bytes_ && copies.size() <= kMaxCopies) {
    return;
  }
  std::ranges::sort(copies, std::greater(), &Entry::last_opened);
  for (; !copies.empty() && (bytes > cache_bytes_ || copies.size() > kMaxCopies); copies.pop_back()) {
    bytes -= std::min(bytes, copies.back()->copy->bytes_on_disk());
    copies.back()->copy = nullptr;
    ++copies.back()->times_dropped;
  }
}

std::uint64_t BucketFiles::times_dropped(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(path);
  if (found == entries_.end()) {
    return 0;
  }
  found->second.last_opened = ++clock_;
  return found->second.times_dropped;
}

void BucketFiles::rename(const std::string& from, const std::string& to) {
  ensure(!is_own(from) && !is_own(to), "an object was to be renamed");
  others_.rename(from, to);
}

void BucketFiles::remove(const std::string& path) {
  if (!is_own(path)) {
    others_.remove(path);
    return;
  }
  std::unique_lock lock(mutex_);
  const auto entry = entries_.extract(path);
  lock.unlock();
  if (!entry || !entry.mapped().unsent) {
    s3::remove(url_of(path));
  }
}

std::vector<std::string> BucketFiles::list(const std::string& folder) {
  if (folder + '/' != folder_) {
    return others_.list(folder);
  }
  std::vector<std::string> names;
  for (const s3::Object& object : s3::list(url_)) {
    if (const std::string name = object.url.substr(url_.size()); name.find('/') == std::string::npos) {
      names.push_back(name);
    }
  }
  const std::scoped_lock lock(mutex_);
  for (const auto& [path, entry] : entries_) {
    if (entry.unsent) {
      names.push_back(path.substr(folder_.size()));
    }
  }
  return names;
}

}  // namespace cubit
