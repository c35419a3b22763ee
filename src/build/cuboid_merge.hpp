#pragma once

#include <span>
#include <vector>

#include "build/builder.hpp"
#include "cells/cells.hpp"
#include "storage/segment_writer.hpp"

namespace cubit::build {

/// A stored cuboid, seen as cells of the cuboid being merged.
struct MergeInput {
  struct Field {
    std::size_t stored;           ///< Its place in the stored key.
    const std::uint32_t* recode;  ///< To the merged dictionary; null if the codes are already its own.
  };

  const storage::StoredCuboid* cuboid;
  std::vector<Field> fields;
  std::vector<std::size_t> states;  ///< Where each of the merged states is among the stored ones.

  /// Whether the stored order is also that of the merged key.
  bool in_order;

  /// Whether its file is too large to stay in memory once read.
  bool release = true;
};

/// A range of keys, as fractions of the inputs' blocks. Any process finds the same keys for it.
struct KeyFraction {
  double start = 0;
  double end = 1;
};

/// Adds up `inputs`, a range of keys at a time and in parallel, writes the cells and gives their blocks.
/// Inputs that are not in order are first sorted into spill files, and can only be merged whole.
std::vector<storage::BlockIndex> merge_cuboid(std::vector<MergeInput> inputs, const KeyLayout& layout,
                                              std::span<const StateSpec> states,
                                              storage::SegmentWriter& writer, const Resources& resources,
                                              KeyFraction fraction);

/// Whether `load_cuboid` and the roll-ups of its result stay within `memory_bytes`.
bool fits_in_memory(const MergeInput& input, const KeyLayout& layout, std::uint64_t memory_bytes);

/// All the cells of one input, in the order of the merged key.
Cells load_cuboid(const MergeInput& input, const KeyLayout& layout, std::span<const StateSpec> states,
                  const Resources& resources);

}  // namespace cubit::build
