#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/control.hpp"
#include "model/definition.hpp"
#include "sql/aggregation.hpp"
#include "sql/database.hpp"
#include "sql/parameter.hpp"
#include "sql/result.hpp"
#include "sql/variation.hpp"

namespace cubit::sql {

/// Gives, for a table's name, a SELECT of its raw rows with the stand-in's column names and types.
using RawRows = std::function<std::string(const std::string& table)>;

/// One SELECT, bound against the stand-ins. The caller answers what aggregations it can, then runs the rest.
/// For one thread at a time. `database` must outlive it.
class Statement {
 public:
  /// Opens no file. Throws UserError(kInvalidSql) with the file, the line and the nearest valid name;
  /// anything but a SELECT over the project's tables is refused. `parameters` become constants.
  Statement(Database& database, const Text& sql, std::span<const Parameter> parameters = {});
  ~Statement();

  /// Every aggregation that has a base table below it and is not answered by answering another. Those
  /// within the opaque relations of another come before it, and should be answered first. A subquery whose
  /// repeated rows make no difference, as that of an IN, counts as a DISTINCT.
  std::span<const Aggregation> aggregations() const;

  Evaluator& evaluator();

  /// Ask before `run`.
  Variation variation() const;

  /// Says where the evaluator's `join` finds the tables that answers have not made needless. It asks for each
  /// before it reads any; what `raw_rows` throws, it throws.
  void join_with(RawRows raw_rows);

  /// Supplies the result of `aggregations()[index]`, so that its tables are not read.
  /// Throws UserError(kEvaluation), changing nothing, if a value does not fit the statement's own type for
  /// it.
  void answer(std::size_t index, std::vector<Column> result);

  /// The tables that `run` would read, given the answers so far; each once.
  std::vector<std::string> tables_to_read() const;

  /// Runs the statement, once. Projections, HAVING, ORDER BY and LIMIT above one answered aggregation
  /// bypass DuckDB's optimizer and executor.
  void run(const RawRows& raw_rows, ResultSink& sink, Control& control);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cubit::sql
