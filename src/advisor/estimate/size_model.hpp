#pragma once

#include <map>
#include <vector>

#include "advisor/tally.hpp"

namespace cubit::advisor {

/// The size of a cuboid, over all segments.
struct CuboidSize {
  double cells = 0;
  double bytes = 0;
  double set_bytes = 0;  ///< The part of `bytes` that is in sets and sketches, which is slow to merge.
};

/// Tells a cuboid's bytes from its cells, by what the cuboids of some segments really take. A state's size
/// follows from how many rows share a cell, and a key's from how thinly the cells fill the space of keys.
class SizeModel {
 public:
  /// `values` is the number of each dimension's values in one segment.
  SizeModel(const Tally& examples, std::vector<double> values);

  /// For a cuboid of `rows` fact rows in `segments` segments.
  CuboidSize size(const Cuboid& key, double cells, double rows, double segments) const;
  /// For a cuboid that was built as one segment, if its cells were in `segments`.
  CuboidSize size(const Cuboid& key, const StoredSize& whole, double segments) const;

  double key_bytes(const Cuboid& key, double cells, double rows, double segments) const;

  /// What a cuboid takes beside its blocks' parts: its index, and its line in each footer.
  double index_bytes(const Cuboid& key, double blocks, double segments) const;

 private:
  /// A positive function of the rows in a cell, drawn through examples on logarithmic scales.
  class Curve {
   public:
    void add(double rows_per_cell, double value);
    double at(double rows_per_cell) const;

   private:
    struct Sums {
      double x = 0;
      double y = 0;
      double count = 0;
    };
    std::map<long, Sums> bins_;
  };

  double key_bits(const Cuboid& key, double cells_per_segment) const;

  std::vector<double> values_;
  double parts_ = 1;  ///< That are not empty, in a block.
  Curve key_correction_;
  Curve plain_bytes_per_cell_;
  Curve set_bytes_per_row_;
};

/// Cuboids to learn sizes from that are quick to make: the base, and ever shorter prefixes of its key.
std::vector<Cuboid> probe_cuboids(std::size_t dimensions);

}  // namespace cubit::advisor
