#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/control.hpp"
#include "sql/database.hpp"
#include "sql/duck/duckdb.hpp"
#include "sql/variation.hpp"

namespace cubit::sql {

/// The in-memory catalog that holds the stand-ins.
inline constexpr const char* kCatalogName = "memory";

struct RowFilters;

struct Database::Impl {
  /// With `sibling`, the two share one memory limit.
  explicit Impl(const DatabaseOptions& options, const Impl* sibling = nullptr);

  /// Shares the instance of `other`, and so its definitions.
  Impl(const Impl& other, std::shared_ptr<const RowFilters> filters);

  duckdb::DuckDB instance;
  Dialect dialect;
  std::shared_ptr<const RowFilters> row_filters;  ///< Null if users' statements see every row.
  std::mutex mutex;                               ///< Guards `idle`.
  std::vector<std::unique_ptr<duckdb::Connection>> idle;
  std::mutex catalog_mutex;  ///< Held while a definition changes: DuckDB fails one of two that overlap.
};

/// A bound SELECT, not yet optimized.
struct BoundSelect {
  PlanPtr plan;
  std::vector<ResultColumn> columns;
  duckdb::idx_t next_table_index = 0;  ///< `plan` uses only lower ones.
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
  bool speaks_kylin() const { return database_.dialect == Dialect::kKylin; }
  const RowFilters* row_filters() const { return database_.row_filters.get(); }

  /// Binds what a user wrote, which may not reach beyond the project's tables. Throws DuckDB's exceptions.
  BoundSelect bind_confined(duckdb::unique_ptr<duckdb::SelectStatement> select,
                            std::span<const duckdb::Value> parameters = {},
                            duckdb::idx_t first_table_index = 0);

  /// That of the functions which `bind_confined` has bound.
  Variation variation_met() const { return variation_met_; }

  /// Binds cubit's own SQL, which may read and write files. Throws UserError.
  BoundSelect bind_trusted(const std::string& sql, duckdb::idx_t first_table_index = 0);

  /// The stand-in called `name`, in any letter case, or null.
  const duckdb::TableCatalogEntry* find_table(const std::string& name);

  /// Of the project's tables and, if asked for, its views.
  std::vector<std::string> table_names(bool with_views);

  /// Optimizes and runs `plan` for its effects. The calling thread works too, and calls `between_tasks`
  /// often. Throws UserError, or what that throws.
  void run(PlanPtr plan, Control& control, const std::function<void()>& between_tasks = [] {});

  /// Keeps the changes made to the catalog.
  void commit();

 private:
  Database::Impl& database_;
  std::unique_ptr<duckdb::Connection> connection_;
  Variation variation_met_ = Variation::kNone;
};

}  // namespace cubit::sql
