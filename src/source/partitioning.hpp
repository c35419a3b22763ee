#pragma once

#include <memory>
#include <span>
#include <string>

#include "base/time_range.hpp"
#include "model/definition.hpp"

namespace cubit::source {

/// How a model gives each fact row its partition time. A row whose value is NULL or unreadable has none, and
/// belongs to the ranges whose start is open. Ranges that tile all time therefore hold each row exactly once.
/// Cheap to make and to copy; it opens nothing.
class Partitioning {
 public:
  /// `model` must have a partition, and `fact` is the schema of its fact table.
  /// Throws UserError(kInvalidDefinition) for an unknown column, or a type or pattern that gives no time.
  Partitioning(const ModelDefinition& model, const TableSchema& fact);

  /// Equal only for partitionings that give every row the same time.
  std::string meaning() const;

  /// The names of the fact columns that it reads: the partition column, then any time column.
  std::span<const std::string> columns() const;

  /// SQL over the fact table's bare column names: the row's Time as a BIGINT, or NULL if it has none.
  std::string time_sql() const;

  /// A cheaper stand-in for `time_sql`, often the bare column, whose values fit 64 bits. A row has a time
  /// from `time` on if its key is at least `key_at(time)` and less than `key_at(kOpenEnd)`.
  std::string key_sql() const;
  std::int64_t key_at(Time time) const;

  /// SQL over the same names that is true for just the rows of `ranges`, written so that a scan skips the
  /// Hive partitions and row groups outside them. For other rows it may be NULL, so do not negate it.
  std::string predicate(std::span<const TimeRange> ranges) const;
  std::string predicate(TimeRange range) const { return predicate({&range, 1}); }

  /// The end of the day, hour, ... that `time` lies in: the least time after it that a row could have.
  /// For timestamps that is a millisecond later.
  Time next_time(Time time) const;

  /// How many values of the partition column make a day, if it counts from 1970; else 0.
  std::int64_t values_per_day() const;

  /// The partitioning by the partition column alone, without any time column.
  Partitioning without_time_column() const;

  /// Whether a value of the partition column that lies between two with times has a time between theirs.
  bool keeps_order() const;

 private:
  struct Impl;
  std::shared_ptr<const Impl> impl_;
};

}  // namespace cubit::source
