#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "storage/block_keys.hpp"
#include "storage/format.hpp"

namespace cubit::storage {

/// Where the blocks of a cuboid lie and which codes they hold. A block is its parts, one after the other:
/// the keys, then each state.
class BlockIndex {
 public:
  BlockIndex() = default;
  BlockIndex(std::size_t fields, std::size_t parts) : mins_(fields), maxes_(fields), part_ends_(parts) {}

  std::size_t blocks() const { return cells_.size(); }
  std::size_t parts() const { return part_ends_.size(); }
  std::size_t cells(std::size_t block) const { return cells_[block]; }
  CodeExtent extent(std::size_t block, std::size_t field) const {
    return {mins_[field][block], maxes_[field][block]};
  }

  Section part(std::size_t block, std::size_t part) const {
    const std::uint64_t start = part == 0 ? 0 : part_ends_[part - 1][block];
    return {offsets_[block] + start, part_ends_[part][block] - start};
  }

  /// Of all parts of a block.
  std::uint64_t bytes(std::size_t block) const { return part_ends_.back()[block]; }

  /// `part_ends` count from `offset`.
  void add(std::size_t cells, std::uint64_t offset, std::span<const std::uint64_t> part_ends,
           std::span<const CodeExtent> extents);

  /// Adds the blocks of `other`, which follow these in key order.
  void append(const BlockIndex& other);

  /// Moves every block this much further into the file.
  void shift(std::uint64_t bytes);

  void write(ByteWriter& out) const;
  void read(ByteReader in, std::size_t blocks);

 private:
  Buffer<std::uint32_t> cells_;
  Buffer<std::int64_t> offsets_;
  std::vector<Buffer<std::uint32_t>> mins_;
  std::vector<Buffer<std::uint32_t>> maxes_;
  std::vector<Buffer<std::int64_t>> part_ends_;
};

}  // namespace cubit::storage
