#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/control.hpp"
#include "base/file_system.hpp"

namespace cubit {

/// An immutable segment file, open for reading. Any thread may call any method.
/// Damage is found when the damaged part is first read, and is a UserError(kCorrupt) that names the file.
class Segment {
 public:
  static std::shared_ptr<const Segment> open(FileSystem& files, const std::string& path);

  /// The fact rows that it aggregates.
  std::uint64_t source_rows() const;

  /// The cells of all its cuboids.
  std::uint64_t cells() const;
  std::uint64_t bytes() const;

  /// Checks every checksum.
  void verify(Control& control) const;
};

}  // namespace cubit
