#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "query/scan/code_set.hpp"
#include "storage/segment.hpp"

namespace cubit::query {

/// A filter that some, but not all, values of a segment's dimension pass.
struct CodeFilter {
  std::size_t dimension;  ///< The segment's.
  const CodeSet* codes;
};

/// Where the codes of a dimension that a scan groups by come from.
struct KeySource {
  std::size_t dimension;  ///< The segment's.

  /// The field of the cuboid to read; none if the segment has just one value.
  std::optional<std::size_t> field;

  /// Null if that field is the dimension. Otherwise it decides the dimension, through this table.
  const std::uint32_t* decided = nullptr;
};

/// The cuboid that one grouping set reads in one segment, and how.
struct CuboidChoice {
  const storage::StoredCuboid* cuboid = nullptr;
  std::vector<CodeFilter> filters;  ///< On dimensions of the cuboid.
  std::vector<KeySource> keys;
  double cost = 0;  ///< About how many cells will be read.
};

/// Picks the cuboid that leaves the fewest cells to read after seeking, if any can answer.
/// Unless one is cheap as it stands, dependencies in the data are tried too: a cuboid can do without a
/// dimension that one of its own decides, and a filter on one dimension can seek on another.
/// The filters that this makes go into `code_sets`.
std::optional<CuboidChoice> choose_cuboid(const Segment& segment, std::span<const std::size_t> keys,
                                          std::span<const CodeFilter> filters,
                                          std::deque<CodeSet>& code_sets);

}  // namespace cubit::query
