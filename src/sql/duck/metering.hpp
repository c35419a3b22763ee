#pragma once

#include "base/meter.hpp"
#include "sql/duck/duckdb.hpp"

/// Makes DuckDB's allocations and reads count in the Meter of the query that they are for.
namespace cubit::sql {

void meter_instance(duckdb::DBConfig& config);

/// While it lives, every thread that runs a task of `context` works for the meter of the one that made it.
class MeteredTasks {
 public:
  explicit MeteredTasks(duckdb::ClientContext& context);
  MeteredTasks(const MeteredTasks&) = delete;
  MeteredTasks& operator=(const MeteredTasks&) = delete;
  ~MeteredTasks();

 private:
  struct Hooks;
  duckdb::shared_ptr<Hooks> hooks_;
};

}  // namespace cubit::sql
