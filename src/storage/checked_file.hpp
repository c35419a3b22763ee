#pragma once

#include <memory>
#include <string>

#include "base/file_system.hpp"
#include "storage/format.hpp"

namespace cubit::storage {

/// A mapped segment file, read by sections. Damage is a UserError(kCorrupt) that names the file.
class CheckedFile {
 public:
  /// Checks the header and the trailer.
  CheckedFile(FileSystem& files, const std::string& path);

  std::uint64_t size() const { return bytes_.size(); }
  Section footer() const { return footer_; }

  /// The content of a section, after checking its checksum.
  ByteReader read(Section section) const;

  /// The content of a section that `read` has checked before.
  ByteReader reread(Section section) const {
    return ByteReader(bytes_.subspan(section.offset, section.size - std::min(section.size, kChecksumBytes)));
  }

  /// The bytes of a section, or none if it lies outside the file.
  std::span<const std::byte> unchecked(Section section) const {
    const bool inside = section.offset <= size() && section.size <= size() - section.offset;
    return inside ? bytes_.subspan(section.offset, section.size) : std::span<const std::byte>();
  }

  /// Says that what has been read need not stay in memory. The kernel maps more than is read, so this is for
  /// all.
  void release() const { mapping_->release(); }

 private:
  [[noreturn]] void damaged(std::string_view how) const;

  std::string path_;
  std::shared_ptr<const MappedFile> mapping_;
  std::span<const std::byte> bytes_;
  Section footer_;
};

}  // namespace cubit::storage
