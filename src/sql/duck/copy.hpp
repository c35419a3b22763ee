#pragma once

#include "sql/duck/duckdb.hpp"

/// A COPY whose "file format" is our own code is the way to receive rows on DuckDB's threads. No file is
/// made.
namespace cubit::sql {

/// Gives a format's callbacks the object that they work for.
template <class Receiver>
struct CopyHandle final : duckdb::TableFunctionData {
  explicit CopyHandle(Receiver& target) : receiver(target) {}
  static Receiver& of(duckdb::FunctionData& handle) { return handle.Cast<CopyHandle>().receiver; }

  Receiver& receiver;
};

/// A plan that feeds `rows` to `format`, which needs no state of its own beyond `handle`.
PlanPtr copy_into(duckdb::CopyFunction format, duckdb::unique_ptr<duckdb::FunctionData> handle, PlanPtr rows);

}  // namespace cubit::sql
