#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/codec/integers.hpp"
#include "cells/keys.hpp"

/// The keys of one block of cells. The codes of the leading fields, each counted from its minimum in the
/// block, are the digits of one ascending number, of which only the gaps are stored: a dense cuboid pays
/// under a bit a cell for all its keys. Fields that would take that number past 31 bits are packed one by
/// one.
namespace cubit::storage {

using CodeExtent = simd::Extent<std::uint32_t>;

/// Writes `count` ascending keys from `first` on, and gives each field's extent, which the reader needs.
std::vector<CodeExtent> pack_keys(const KeyLayout& layout, const Keys& keys, std::size_t first,
                                  std::size_t count, ByteWriter& out);

/// Decodes the fields that are asked for, and no others.
class KeyUnpacker {
 public:
  /// `extents` must stay valid while the block is read.
  void start(ByteReader in, std::size_t count, std::span<const CodeExtent> extents);

  /// `codes` must be padded.
  void unpack(std::size_t field, std::uint32_t* codes);

 private:
  void read_leading_number();

  ByteReader in_;
  std::size_t count_ = 0;
  std::span<const CodeExtent> extents_;
  std::size_t leading_fields_ = 0;
  bool has_numbers_ = false;
  Block<std::uint32_t> numbers_;
};

}  // namespace cubit::storage
