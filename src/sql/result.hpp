#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/column.hpp"

namespace cubit::sql {

struct ResultColumn {
  std::string name;
  Type type;
  std::string type_name;  ///< As SQL spells it, also where `type` is kOther.
};

/// Receives a statement's rows, in order, on the thread that runs it.
class ResultSink {
 public:
  virtual ~ResultSink() = default;

  /// Called once, before any rows.
  virtual void begin(std::span<const ResultColumn> columns) = 0;

  /// Columns of equal length that own their strings.
  virtual void add(std::vector<Column> rows) = 0;
};

/// A whole result in memory.
struct Result final : ResultSink {
  void begin(std::span<const ResultColumn> described) override;
  void add(std::vector<Column> rows) override;
  std::size_t row_count() const { return values.empty() ? 0 : values.front().size(); }

  std::vector<ResultColumn> columns;
  std::vector<Column> values;
};

/// Each value as CAST(value AS VARCHAR) would give it, in UTC. NULL stays NULL.
Column to_text(const Column& column);

}  // namespace cubit::sql
