#include "storage/checked_file.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"

namespace cubit::storage {
namespace {

bool take_magic(ByteReader& in) {
  return std::ranges::equal(in.take(kMagic.size()), std::as_bytes(std::span(kMagic)));
}

}  // namespace

CheckedFile::CheckedFile(FileSystem& files, const std::string& path)
    : path_(path), mapping_(files.map(path)), bytes_(mapping_->bytes()) {
  if (size() < kHeaderBytes + kTrailerBytes) {
    damaged("it is cut short");
  }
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
