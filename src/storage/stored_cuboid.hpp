#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "base/lazy.hpp"
#include "storage/block_index.hpp"
#include "storage/checked_file.hpp"

namespace cubit::storage {

/// Some of a segment's dimensions. A cube's own come first in a segment, so one word usually holds them all.
class DimensionSet {
 public:
  DimensionSet() = default;
  explicit DimensionSet(std::span<const std::uint32_t> dimensions) {
    std::ranges::for_each(dimensions, [&](std::uint32_t dimension) { add(dimension); });
  }

  void add(std::size_t dimension) {
    if (dimension < 64) {
      first_ |= std::uint64_t{1} << dimension;
    } else {
      later_.insert(dimension);
    }
  }

  bool covers(const DimensionSet& other) const {
    return (other.first_ & ~first_) == 0 &&
           (other.later_.empty() || std::ranges::includes(later_, other.later_));
  }

 private:
  std::uint64_t first_ = 0;
  std::set<std::size_t> later_;
};

/// One cuboid of an open segment: its cells in key order, cut into blocks. Any thread may call any method.
class StoredCuboid {
 public:
  StoredCuboid(const CheckedFile& file, const CuboidEntry& entry, const Footer& footer);

  /// See CuboidEntry::lookup.
  const std::string& lookup() const { return entry_.lookup; }

  /// The segment's dimensions that make up the key, in order.
  std::span<const std::uint32_t> dimensions() const { return entry_.dimensions; }

  bool covers(const DimensionSet& wanted) const { return dimension_set_.covers(wanted); }

  /// Where `dimension` stands in the key, if it does.
  std::optional<std::size_t> field_of(std::size_t dimension) const;

  std::uint64_t cells() const { return entry_.cells; }
  std::span<const StateSpec> states() const { return states_; }
  const BlockIndex& index() const { return loaded().index; }

  /// Part 0 is the keys, and part `1 + i` state `i`. Its checksum is checked the first time.
  ByteReader part(std::size_t block, std::size_t part) const;

  /// Starts bringing a part into the processor's cache.
  void prefetch(std::size_t block, std::size_t part) const;

  /// Says that what has been read of the file need not stay in memory.
  void release() const { file_.release(); }

 private:
  struct Loaded {
    BlockIndex index;
    mutable std::vector<std::atomic<bool>> checked;
  };
  const Loaded& loaded() const;
  void require_fit(const BlockIndex& index) const;

  const CheckedFile& file_;
  const CuboidEntry& entry_;
  std::span<const DimensionEntry> dictionaries_;
  std::span<const StateSpec> states_;
  DimensionSet dimension_set_;
  Lazy<Loaded> loaded_;
};

/// Decodes the blocks of a cuboid, each column only when it is asked for. For one thread.
/// What it gives is valid until the next `seek`.
class BlockReader {
 public:
  /// Reads from `cuboid` from now on.
  void open(const StoredCuboid& cuboid);
  void seek(std::size_t block);

  std::size_t size() const { return size_; }
  CodeExtent extent(std::size_t field) const { return extents_[field]; }
  const std::uint32_t* codes(std::size_t field);
  const States& states(std::size_t state);

 private:
  template <class T>
  struct Decoded {
    std::unique_ptr<T> content;
    std::uint64_t visit = 0;
  };

  ByteReader part(std::size_t part) const;

  const StoredCuboid* cuboid_ = nullptr;
  std::size_t block_ = 0;
  std::size_t size_ = 0;
  bool reads_ahead_ = false;

  /// Counts seeks, so that a column decoded at an earlier one is seen to be out of date.
  std::uint64_t visit_ = 0;
  std::vector<CodeExtent> extents_;
  Decoded<KeyUnpacker> keys_;
  std::vector<Decoded<Block<std::uint32_t>>> codes_;
  std::vector<Decoded<States>> states_;
};

}  // namespace cubit::storage
