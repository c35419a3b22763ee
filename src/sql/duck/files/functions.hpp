#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sql/duck/duckdb.hpp"

namespace cubit::sql {

/// Add the functions that sql/files.hpp describes to an instance.
void register_readers(duckdb::DatabaseInstance& instance);
void register_parsers(duckdb::DatabaseInstance& instance);
void register_json_fields(duckdb::DatabaseInstance& instance);
void register_objects(duckdb::DatabaseInstance& instance);

/// Binds a function whose result has the type of its third argument.
duckdb::unique_ptr<duckdb::FunctionData> bind_type_of_third(duckdb::ClientContext& context,
                                                            duckdb::ScalarFunction& function,
                                                            duckdb::vector<ExpressionPtr>& arguments);

/// Whether each value of `from` either casts to `to` unchanged or fails to cast.
bool casts_exactly(const duckdb::LogicalType& from, const duckdb::LogicalType& to);

/// Throws if a file of that `compression` is cut short, which DuckDB would take for its end.
void check_whole(const std::string& path, const std::string& compression,
                 const duckdb::ClientContext& context);

/// An error of the CSV or JSON reader with cubit's remedies in place of DuckDB's; nothing for other errors.
std::optional<std::string> reword_reader_error(std::string_view message);

}  // namespace cubit::sql
