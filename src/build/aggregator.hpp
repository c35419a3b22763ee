#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "base/control.hpp"
#include "build/shape.hpp"
#include "cells/cells.hpp"
#include "cells/key_table.hpp"

namespace cubit::build {

/// Fact rows on their way into cuboids.
struct EncodedRows {
  std::size_t size = 0;
  std::vector<Buffer<std::uint32_t>> codes;  ///< Provisional, for each dimension of the Shape.
  std::vector<Column> inputs;
};

/// How many provisional codes a dimension has, and whether more may come.
struct CodeCount {
  std::size_t size;
  bool growing;
};

/// Aggregates fact rows into one cuboid, for many threads at once.
///
/// A thread fills a table of its own while that fits its cache. After that, rows queue in shared partitions,
/// and a partition's table is touched only when enough have gathered to pay for bringing it into the cache.
/// When codes outgrow the key, the tables so far are set aside and new ones start: equal cells meet in
/// `finish`.
class Aggregator {
  class Table;
  struct Generation;

 public:
  Aggregator(const Shape& shape, CuboidKey key);
  ~Aggregator();

  /// What one thread keeps between calls of `add`.
  class Lane {
    friend class Aggregator;
    Generation* generation_ = nullptr;
    Table* own_ = nullptr;
  };

  void add(const EncodedRows& rows, std::span<const CodeCount> counts, Lane& lane);

  /// Of keys and states, without the hash tables and queues.
  std::size_t cell_bytes() const { return cell_bytes_; }

  /// The cuboid, given each dimension's final codes and their count. No thread may be adding.
  Cells finish(std::span<const Buffer<std::uint32_t>> final_codes, std::span<const std::size_t> sizes,
               Control& control) &&;

 private:
  void join_generation(std::span<const CodeCount> counts, Lane& lane);
  void queue(const Keys& keys, const EncodedRows& rows, Generation& generation);

  const Shape& shape_;
  CuboidKey key_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Generation>> generations_;
  std::atomic<std::size_t> cell_bytes_ = 0;
};

}  // namespace cubit::build
