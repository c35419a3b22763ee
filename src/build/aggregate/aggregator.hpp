#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "build/aggregate/generation.hpp"

namespace cubit::build {

/// The provisional codes of a dimension.
struct CodeCount {
  std::size_t used;   ///< Those of the rows in hand are below this.
  std::size_t limit;  ///< No code will ever reach this.
};

/// Aggregates fact rows into one cuboid, for many threads at once: in arrays while the codes have few
/// combinations, else by hashing. When codes outgrow a Generation, it is set aside as it is and one with
/// more room starts; equal cells meet in `finish`.
class Aggregator {
 public:
  /// Arrays get at most `max_dense_bytes`.
  Aggregator(const Shape& shape, CuboidKey key, std::size_t max_dense_bytes);

  /// What one thread keeps between calls of `add`.
  class Lane {
    friend class Aggregator;
    std::vector<std::size_t> bounds_;
    Generation::Lane* lane_ = nullptr;
  };

  /// `counts` has an entry for each dimension of the Shape.
  void add(const EncodedRows& rows, std::span<const CodeCount> counts, Lane& lane);

  /// Of keys and states, without the hash tables and queues.
  std::size_t cell_bytes() const { return cell_bytes_; }

  /// The cuboid, given each dimension's final codes and their count. No thread may be adding.
  Cells finish(std::span<const Buffer<std::uint32_t>> final_codes, std::span<const std::size_t> sizes,
               Control& control) &&;

 private:
  bool fits(std::span<const CodeCount> counts, std::span<const std::size_t> bounds) const;
  void start_generation(std::span<const CodeCount> counts);
  KeyLayout layout_with_headroom(std::span<const CodeCount> counts) const;

  const Shape& shape_;
  CuboidKey key_;
  std::size_t max_dense_slots_;
  std::atomic<std::size_t> cell_bytes_ = 0;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Generation>> generations_;
  std::vector<std::size_t> bounds_;  ///< On the codes of each field in the latest generation.
};

}  // namespace cubit::build
