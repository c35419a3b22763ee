#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/control.hpp"
#include "sql/database.hpp"
#include "sql/duck/duckdb.hpp"

namespace cubit::sql {

using PlanPtr = duckdb::unique_ptr<duckdb::LogicalOperator>;
using ExpressionPtr = duckdb::unique_ptr<duckdb::Expression>;

/// The in-memory catalog that holds the stand-ins.
inline constexpr const char* kCatalogName = "memory";

struct Database::Impl {
  explicit Impl(const DatabaseOptions& options);

  duckdb::DuckDB instance;
  std::mutex mutex;  ///< Guards `idle`.
  std::vector<std::unique_ptr<duckdb::Connection>> idle;
  std::mutex catalog_mutex;  ///< Held while a definition changes: DuckDB fails one of two that overlap.
};

/// A bound SELECT, not yet optimized.
struct BoundSelect {
  PlanPtr plan;
  std::vector<ResultColumn> columns;
  duckdb::shared_ptr<duckdb::Binder> binder;  ///< Gives out table indexes that `plan` does not use.
};

/// Throws DuckDB's exception if `sql` does not parse, and UserError(kInvalidSql) if it is not one SELECT.
duckdb::unique_ptr<duckdb::SelectStatement> parse_select(const std::string& sql);

/// One transaction on a pooled connection, rolled back at the end. For one thread at a time.
class Session {
 public:
  explicit Session(Database& database);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  duckdb::ClientContext& context() { return *connection_->context; }

  /// Throws DuckDB's exceptions. `on_lookup` sees each catalog entry that the statement names.
  BoundSelect bind(duckdb::unique_ptr<duckdb::SelectStatement> statement,
                   duckdb::catalog_entry_callback_t on_lookup = nullptr);

  /// Binds cubit's own SQL, which may read files. Throws UserError.
  BoundSelect bind_trusted(const std::string& select);

  /// Optimizes and runs `plan`, whose result has `columns`. Throws UserError, or what `sink` throws.
  void run(PlanPtr plan, std::span<const ResultColumn> columns, ResultSink& sink, Control& control);

  /// Keeps the changes made to the catalog.
  void commit();

 private:
  Database::Impl& database_;
  std::unique_ptr<duckdb::Connection> connection_;
};

}  // namespace cubit::sql
