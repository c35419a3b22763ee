#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/control.hpp"
#include "model/definition.hpp"
#include "sql/result.hpp"

namespace cubit::engine {

class Caller;
class Engine;

struct ColumnStatistics {
  ColumnDefinition column;
  std::uint64_t nulls = 0;
  std::uint64_t distinct = 0;  ///< An estimate, within a few percent.
  std::optional<std::string> least;
  std::optional<std::string> greatest;
};

struct TableStatistics {
  std::uint64_t rows = 0;
  std::vector<ColumnStatistics> columns;
};

/// A look at a table's rows. `control` must outlive it.
class Sample {
 public:
  static constexpr std::int64_t kMaxRows = 1000;

  /// Of a table or a view, by queries of the caller's own, so that every rule and limit holds.
  static Sample of_table(Engine& engine, const std::string& project, const std::string& table,
                         std::shared_ptr<const Caller> caller, Control& control);

  /// Of the one table in `written`, which nothing stores. It may use the project's sources. For system
  /// admins.
  static Sample of_definition(Engine& engine, const std::string& project, const ProjectDefinition& written,
                              const Caller* caller, Control& control);

  const std::vector<ColumnDefinition>& columns() const { return columns_; }

  /// Up to `count` rows, from 0 to kMaxRows.
  std::vector<Column> rows(std::int64_t count) const;

  /// Reads every row.
  TableStatistics statistics() const;

 private:
  using Query = std::function<sql::Result(const std::string&)>;

  Sample(std::string from, std::vector<ColumnDefinition> columns, Query query)
      : from_(std::move(from)), columns_(std::move(columns)), query_(std::move(query)) {}

  std::string from_;
  std::vector<ColumnDefinition> columns_;
  Query query_;
};

/// Counts the distinct values of a table's columns, for Overview::cardinalities. Needs the management role.
void record_cardinalities(Engine& engine, const std::string& project, const std::string& table,
                          const std::shared_ptr<const Caller>& caller, Control& control);

}  // namespace cubit::engine
