#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/control.hpp"
#include "model/definition.hpp"
#include "model/dialect.hpp"
#include "sql/result.hpp"
#include "sql/scan.hpp"

namespace cubit::sql {

struct DatabaseOptions {
  std::uint64_t memory_bytes = 0;  ///< For DuckDB's own operators; 0 for its default.

  /// Where they spill; if empty, they do not. No other Database may use it. It is made, in a folder that
  /// exists, when first needed, and removed at the end.
  std::string temp_folder;

  /// Of users' statements and definitions, never of cubit's own SQL.
  Dialect dialect = Dialect::kDuckDb;
};

/// One project's SQL engine. Users' statements (sql/statement.hpp) see only the tables and views defined
/// here; the methods that take a `select` run cubit's own SQL, which may read files.
/// The time zone is UTC. Any thread may call any method; a cancelled Control stops a call within
/// milliseconds. Failures are UserErrors: kInvalidSql while binding, then kBadSource, kEvaluation or
/// kCancelled.
class Database {
 public:
  explicit Database(const DatabaseOptions& options);
  ~Database();

  /// Creates or replaces an empty stand-in for a table, which statements bind against.
  void define_table(const std::string& name, std::span<const ColumnDefinition> columns);

  /// Creates or replaces a view over stand-ins.
  void define_view(const std::string& name, const std::string& select);

  /// The same for a view that a user wrote, which is read and confined as a statement is.
  void define_view(const ViewDefinition& view);

  /// The columns of `select`, without running it.
  std::vector<ColumnDefinition> describe(const std::string& select);

  /// `select` may also be a COPY ... TO, whose result is the number of rows written.
  Result query(const std::string& select, Control& control);

  /// Feeds the rows of `select` to `sink` from many threads, in no order. An exception from a consumer
  /// ends the scan and is rethrown as it was.
  void scan(const std::string& select, ScanSink& sink, Control& control);

  struct Impl;
  explicit Database(std::unique_ptr<Impl> impl);
  Impl& impl() { return *impl_; }

 private:
  std::unique_ptr<Impl> impl_;
};

}  // namespace cubit::sql
