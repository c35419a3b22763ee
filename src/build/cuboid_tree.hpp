#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/control.hpp"
#include "build/shape.hpp"
#include "cells/cells.hpp"
#include "storage/segment_writer.hpp"

namespace cubit::build {

/// The cuboids that no other covers, which must be aggregated from fact rows.
std::vector<std::size_t> finest_cuboids(std::span<const CuboidKey> cuboids);

/// For each cuboid, the one that it costs least to roll it up from; for the finest, itself.
std::vector<std::size_t> cheapest_parents(
    std::span<const CuboidKey> cuboids,
    const std::function<double(std::size_t parent, std::size_t child)>& cost);

/// Makes every other cuboid from the parent that promises the least work, and writes them all.
class CuboidTree {
 public:
  /// `sizes` is the number of codes of each dimension.
  CuboidTree(std::span<const CuboidKey> cuboids, std::span<const std::size_t> sizes,
             storage::SegmentWriter& writer, std::uint64_t memory_bytes, Control& control);

  /// Writes `cells`, which are those of `cuboid`, and all cuboids below it.
  void write(std::size_t cuboid, Cells cells) const;
  void write_only_below(std::size_t cuboid, Cells cells) const;

 private:
  Cells roll_up_to(std::size_t child, std::size_t parent, const Cells& cells) const;

  std::span<const CuboidKey> cuboids_;
  storage::SegmentWriter& writer_;
  std::uint64_t memory_bytes_;
  Control& control_;

  /// The child with the most descendants comes last.
  std::vector<std::vector<std::size_t>> children_;
};

}  // namespace cubit::build
