#pragma once

#include <span>

#include "base/lazy.hpp"
#include "cells/ranking.hpp"

namespace cubit::build {

/// Ranks some of the values of one column of a lookup, for one segment after another. If segments take many
/// of them, all are sorted once, and each segment only picks from that order. Any thread may use it.
class SubsetRanker {
 public:
  /// As `rank_values` of the rows `ids` of `values`, which is the same column of distinct values in each
  /// call.
  Ranking<Column> rank(const Column& values, std::span<const std::uint32_t> ids) const;

 private:
  Lazy<Ranking<Column>> all_;
};

}  // namespace cubit::build
