#pragma once

#include "base/descriptor.hpp"
#include "base/file_system.hpp"

namespace cubit {

/// A file with no name, in $CUBIT_CACHE or else /var/tmp, so that no other account can read it and a crash
/// leaves nothing behind. It lasts as long as this object or a mapping of it.
class ScratchFile {
 public:
  ScratchFile();

  /// As WritableFile's. Mappings see it, within the size that the file had when they were made.
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes) const;
  std::shared_ptr<const MappedFile> map() const;

 private:
  Descriptor file_;
};

}  // namespace cubit
