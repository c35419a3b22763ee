#pragma once

#include <algorithm>

#include "base/codec/integers.hpp"

namespace cubit::query {

/// How many cells of a cuboid a scan reads, told one dimension of the key after the other.
/// Filters on the leading dimensions leave runs of cells, each of which costs at least a block.
/// Later dimensions leave fewer cells in more runs, so this takes the best prefix.
class SeekCost {
 public:
  explicit SeekCost(double cells) : passing_cells_(cells), best_(cells) {}

  void add_unfiltered(double values) { prefixes_ *= values; }

  /// `passing` of its `values` pass, in `ranges` ranges of codes.
  void add_filtered(double values, double passing, double ranges) {
    passing_cells_ *= passing / values;
    best_ = std::min(best_, passing_cells_ + prefixes_ * ranges * kBlockSize);
    prefixes_ *= passing;
  }

  double cells() const { return best_; }

 private:
  double passing_cells_;
  double best_;
  double prefixes_ = 1;
};

}  // namespace cubit::query
