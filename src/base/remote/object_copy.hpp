#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "base/remote/s3.hpp"
#include "base/remote/scratch_file.hpp"

namespace cubit {

/// An object of S3, mapped from a scratch file that has only the pieces asked for so far.
class ObjectCopy final : public MappedFile {
 public:
  /// `on_growth` is called after each download.
  explicit ObjectCopy(s3::Object object, std::function<void()> on_growth = [] {});

  /// Downloads all that is missing.
  std::span<const std::byte> bytes() const override;
  void release() const override { mapping_->release(); }

  /// The same bytes, of which only those that `fetch` was given are valid.
  std::span<const std::byte> sparse_bytes() const { return mapping_->bytes(); }
  void fetch(std::uint64_t offset, std::uint64_t size) const;

  std::uint64_t bytes_on_disk() const { return bytes_on_disk_; }

 private:
  s3::Object object_;
  std::function<void()> on_growth_;
  ScratchFile file_;
  std::shared_ptr<const MappedFile> mapping_;
  mutable std::mutex mutex_;
  mutable std::vector<std::atomic<bool>> has_piece_;
  mutable std::atomic<std::uint64_t> bytes_on_disk_ = 0;
};

}  // namespace cubit
