#pragma once

#include <atomic>
#include <vector>

#include "advisor/estimate/hashed_rows.hpp"

/// Two ways to count the cells of a cuboid without making it.
namespace cubit::advisor {

/// Rows that were each drawn with the same chance.
struct Sample {
  HashedRows rows;
  double fraction = 1;
};

/// How many rows to draw from `population`. Keys that hardly repeat show how many they are only by colliding,
/// so it grows with the square root.
double sample_size(double population);

struct Extrapolation {
  double seen = 0;   ///< The keys in the sample.
  double cells = 0;  ///< Those in all the rows.
};

/// Infers the keys that the sample missed from those that it has once, twice and three times.
Extrapolation extrapolate(const Sample& sample, Mask dimensions);

/// Counts the distinct keys of any number of rows to within about 1%, from how many slots of a table they
/// leave empty. Any thread may add.
class KeySketch {
 public:
  /// `expected` may be many times too high or too low.
  explicit KeySketch(double expected);

  void add(std::span<const std::uint32_t> hashes);
  double count() const;

 private:
  /// Keys spread over this many slots, of which only the first are kept.
  std::uint64_t spread_;
  std::vector<std::atomic<bool>> slots_;
};

}  // namespace cubit::advisor
