#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/codec/bytes.hpp"
#include "base/column.hpp"
#include "base/rows.hpp"

namespace cubit {

/// One aggregate's running state for each of many groups. Every call takes a batch: where it has `rows` and
/// `groups`, `rows[i]` goes into group `groups[i]`. A `from` is of the same kind and input type.
class States {
 public:
  /// How many fact rows lie behind each state of a batch.
  using RowCounts = std::span<const std::int64_t>;

  virtual ~States() = default;

  /// New states of this kind, for no groups.
  virtual std::unique_ptr<States> make_empty() const = 0;

  virtual std::size_t bytes() const = 0;

  /// Added groups have seen no rows.
  virtual void resize(std::size_t groups) = 0;

  /// `input` is null only for the row count.
  virtual void add(const Column* input, Rows rows, const std::uint32_t* groups) = 0;

  virtual void merge(const States& from, Rows rows, const std::uint32_t* groups) = 0;

  /// Merges the `count` states from `first` on into one group.
  virtual void merge_run(const States& from, std::size_t first, std::size_t count, std::uint32_t group) = 0;

  /// Adds copies of `rows` of `from` as new groups.
  virtual void append(const States& from, Rows rows) = 0;

  /// Makes each state what it would be had each of its rows come `times[group]` times, at least once.
  virtual void repeat(RowCounts times) = 0;

  /// How many of the `count` states from `first` on should share a block: fewer if they are large, so that a
  /// query reads little that it does not need. At least one.
  virtual std::size_t block_size(std::size_t /*first*/, std::size_t count) const { return count; }

  /// Writes `row_counts.size()` states, at most kBlockSize, from `first` on. Writing nothing is allowed.
  virtual void store(std::size_t first, RowCounts row_counts, ByteWriter& out) const = 0;

  /// Replaces all states with the `count` that one `store` wrote. `row_counts` is null for the row count
  /// itself. Large states stay views of the bytes, which must outlive these and whatever takes from them.
  virtual void load(ByteReader& in, std::size_t count, const std::int64_t* row_counts) = 0;

  /// The value of each state, as `type`. It is arbitrary for a group without input values.
  virtual Column finish(Type type) const = 0;
};

}  // namespace cubit
