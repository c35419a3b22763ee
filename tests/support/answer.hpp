#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/definition.hpp"

namespace cubit::test {

/// A statement's result, with each value as CAST(value AS VARCHAR) gives it.
struct Answer {
  using Row = std::vector<std::optional<std::string>>;

  std::vector<ColumnDefinition> columns;
  std::vector<Row> rows;

  /// Each row as `east | 22 | NULL`. A string that could be misread there is in single quotes.
  std::vector<std::string> lines() const;
};

enum class RowOrder : std::uint8_t { kAny, kSame };

/// The first way in which the names, types or rows differ; empty if they do not.
/// Floating-point values may differ in their last digits, as those of two runs of one query do.
std::string difference(Answer actual, Answer expected, RowOrder order = RowOrder::kAny);

}  // namespace cubit::test
