#include "storage/checked_file.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/remote/object_copy.hpp"

namespace cubit::storage {
namespace {

bool take_magic(ByteReader& in) {
  return std::ranges::equal(in.take(kMagic.size()), std::as_bytes(std::span(kMagic)));
}

/// Of an object in S3, only what is read is downloaded.
std::span<const std::byte> bytes_to_fetch(const MappedFile& file) {
  const auto* copy = dynamic_cast<const ObjectCopy*>(&file);
  return copy != nullptr ? copy->sparse_bytes() : file.bytes();
}

void fetch(const MappedFile& file, Section section) {
  if (const auto* copy = dynamic_cast<const ObjectCopy*>(&file)) {
    copy->fetch(section.offset, section.size);
  }
}

}  // namespace

CheckedFile::CheckedFile(FileSystem& files, const std::string& path)
    : path_(path), mapping_(files.map(path)), bytes_(bytes_to_fetch(*mapping_)) {
  if (size() < kHeaderBytes + kTrailerBytes) {
    damaged("it is cut short");
  }
  fetch(*mapping_, {0, kHeaderBytes});
  fetch(*mapping_, {size() - kTrailerBytes, kTrailerBytes});
  ByteReader header(bytes_);
  if (!take_magic(header)) {
    damaged("it does not start like a segment");
  }
  if (const std::uint64_t version = header.fixed(); version != kFormatVersion) {
    throw UserError(ErrorCode::kNewerFormat,
                    "Segment file {} has format version {}, and this cubit reads version {}. Upgrade cubit; "
                    "if no newer one wrote it, it is damaged, and `cubit refresh` rebuilds it.",
                    path, version, kFormatVersion);
  }
  ByteReader trailer(bytes_.last(kTrailerBytes));
  footer_.offset = trailer.fixed();
  if (!take_magic(trailer) || footer_.offset >= size() - kTrailerBytes) {
    damaged("it does not end like a segment");
  }
  footer_.size = size() - kTrailerBytes - footer_.offset;
}

ByteReader CheckedFile::read(Section section) const {
  if (unchecked(section).size() != section.size || section.offset > size()) {
    damaged("a section lies outside it");
  }
  if (section.size > 0) {
    fetch(*mapping_, section);
    const std::span<const std::byte> bytes = bytes_.subspan(section.offset, section.size);
    if (bytes.size() < kChecksumBytes || hash_bytes(bytes.first(bytes.size() - kChecksumBytes)) !=
                                             ByteReader(bytes.last(kChecksumBytes)).fixed()) {
      damaged(fmt::format("the {} bytes at offset {} fail their checksum", section.size, section.offset));
    }
  }
  return reread(section);
}

void CheckedFile::damaged(std::string_view how) const {
  throw UserError(ErrorCode::kCorrupt,
                  "Segment file {} is damaged: {}. Rebuild it with `cubit refresh`, or restore a backup.",
                  path_, how);
}

}  // namespace cubit::storage
