#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "query/matched.hpp"

namespace cubit::query {

/// Something that a scan groups cells by: a dimension, or an expression of that one dimension.
struct ScanKey {
  std::size_t dimension;
  const CellExpr* expr = nullptr;  ///< Null for the dimension's own values.

  friend bool operator==(const ScanKey&, const ScanKey&) = default;
};

/// How one grouping set is computed. The scan groups cells by `keys`. Where the query needs more than that
/// (a filter over several dimensions, a FILTER clause, an aggregate of dimensions, a join with another
/// table), a second pass works on the scan's groups, whose keys then include whatever that pass reads.
struct Grouping {
  Grouping(const Match& match, std::span<const std::size_t> grouping_set);

  /// The index in `keys` of an expression of one dimension, or of a dimension that a wider expression reads.
  std::size_t key_of(const CellExpr& expr) const;
  std::size_t key_of(std::size_t dimension) const;

  std::span<const std::size_t> groups;  ///< Indexes into Match::groups.
  std::vector<ScanKey> keys;
  bool needs_second_pass = false;

 private:
  void add(const CellExpr& expr);
  void add_dimensions(const CellExpr& expr);
  void add_key(ScanKey key);
};

}  // namespace cubit::query
