#pragma once

#include <span>
#include <vector>

#include "query/scan/key_domain.hpp"

namespace cubit::query {

/// What one grouping set reads of one segment.
struct CuboidScan {
  CuboidScan(const SegmentPlan& plan, std::size_t set, std::span<const KeyDomain> domains);

  struct Filter {
    std::size_t field;
    const CodeSet* codes;
  };
  struct Key {
    std::optional<std::size_t> field;  ///< None if the segment has one value, and the cuboid lacks it.
    KeyDomain::Mapping mapping;
  };

  const storage::StoredCuboid* cuboid;
  std::vector<Filter> filters;
  std::vector<Key> keys;
  std::span<const std::size_t> states;

  /// The blocks whose ranges of codes allow a cell to pass, and their cells.
  std::vector<std::uint32_t> blocks;
  std::uint64_t cells = 0;
};

/// Decodes the cells of one block after another. For one thread; what it gives lasts until the next `read`.
class BlockScanner {
 public:
  /// Moves to a block, and gives the cells of it that pass the filters.
  Rows read(const CuboidScan& scan, std::size_t block);

  /// Of the whole block.
  std::size_t size() const { return reader_.size(); }

  /// The id that a key has throughout the block, if it has but one.
  std::optional<std::uint32_t> constant_id(std::size_t key) const;

  /// The ids of a key that is not constant, for the whole block. They last until the next call.
  const std::uint32_t* ids(std::size_t key);

  /// `state` indexes Match::states.
  const States& states(std::size_t state) { return reader_.states(scan_->states[state]); }

 private:
  const CuboidScan* scan_ = nullptr;
  storage::BlockReader reader_;
  Block<std::uint32_t> passing_;
  Block<std::uint32_t> ids_;
};

}  // namespace cubit::query
