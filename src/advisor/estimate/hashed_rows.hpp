#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "advisor/mask.hpp"
#include "base/buffer.hpp"
#include "storage/segment.hpp"

namespace cubit::advisor {

/// Scatters the bits of a number, one to one.
constexpr std::uint32_t scramble(std::uint32_t number) {
  number = (number ^ (number >> 16)) * 0x7feb352dU;
  number = (number ^ (number >> 15)) * 0x846ca68bU;
  return number ^ (number >> 16);
}

/// Rows or cells with a hash in place of each value. The hash of a row's key in any cuboid is then a sum,
/// which takes a fraction of a nanosecond for each dimension.
class HashedRows {
 public:
  /// The column of what is part of every key: the row's segment, and which joins found it a match.
  static constexpr std::size_t kSegment = kMaxDimensions;

  std::size_t size() const { return columns_[kSegment].size(); }

  /// Replaces a column, given numbers that are equal for equal values.
  void set(std::size_t column, std::span<const std::uint32_t> values);

  /// Puts `rows` rows in one segment.
  void set_segment(std::uint32_t segment, std::size_t rows);

  /// Adds the matched flags of a model's node to that column.
  void add_flags(std::size_t node, std::span<const std::uint32_t> flags);

  /// Adds the rows of `from` at `positions`, with the columns that it has.
  void append(const HashedRows& from, std::span<const std::uint32_t> positions);

  /// Gives each row the hash of its key in the cuboid of `dimensions`.
  void hash_keys(Mask dimensions, Buffer<std::uint32_t>& hashes) const;

 private:
  std::array<Buffer<std::uint32_t>, kMaxDimensions + 1> columns_;
};

/// Called from many threads at once.
using HashedRowSink = std::function<void(const HashedRows&)>;

/// The nodes whose joins found a match for some of a segment's rows, but not for all.
std::vector<int> partly_matched(const BoundModel& model, const Segment& segment);

/// Sees a cuboid of a segment in terms of a cube's dimensions.
class CuboidHasher {
 public:
  /// For the smallest cuboid that has all of `dimensions`. There must be one.
  CuboidHasher(const BoundCube& cube, const Segment& segment, Mask dimensions);

  const storage::StoredCuboid& cuboid() const { return *cuboid_; }

  /// Sets the columns of `wanted` from the block that `reader` is at. `rows` has their segment already.
  void hash(storage::BlockReader& reader, Mask wanted, HashedRows& rows) const;

 private:
  const storage::StoredCuboid* cuboid_ = nullptr;
  std::array<std::size_t, kMaxDimensions> fields_{};
  std::vector<std::pair<std::size_t, std::size_t>> flag_fields_;  ///< Each after its node.
};

}  // namespace cubit::advisor
