#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/control.hpp"
#include "build/shape.hpp"
#include "cells/cells.hpp"

namespace cubit::build {

/// Fact rows on their way into cuboids.
struct EncodedRows {
  std::size_t size = 0;
  std::vector<Buffer<std::uint32_t>> codes;  ///< Provisional, for each dimension of the Shape.
  std::vector<Column> inputs;
};

/// The final code of each provisional one, for each field of a key.
using FinalCodes = std::span<const std::uint32_t* const>;

/// Aggregates rows into one cuboid for as long as their codes stay within fixed bounds. For many threads at
/// once.
///
/// A thread fills a table of its own while that fits its cache. Otherwise rows queue in shared partitions,
/// and a partition's table is touched only when enough have gathered to pay for bringing it into the cache.
class Generation {
 public:
  /// One thread's way in.
  class Lane {
   public:
    virtual ~Lane() = default;

    /// Gives the bytes by which the cells grew.
    virtual std::size_t add(const EncodedRows& rows) = 0;
  };

  virtual ~Generation() = default;

  /// For one thread at a time. The lane lives as long as the generation.
  virtual Lane& add_lane() = 0;

  /// Appends the cells, in no order and perhaps with a key twice. No thread may be adding.
  virtual void finish(FinalCodes codes, const KeyLayout& layout, std::vector<CellChunk>& chunks,
                      Control& control) = 0;
};

/// Has a slot for every combination of codes below `bounds`, of which there are fewer than 2^31.
std::unique_ptr<Generation> make_dense_generation(const Shape& shape, const CuboidKey& key,
                                                  std::span<const std::size_t> bounds);

/// Finds cells by hashing keys of `layout`.
std::unique_ptr<Generation> make_hashed_generation(const Shape& shape, const CuboidKey& key,
                                                   KeyLayout layout);

}  // namespace cubit::build
