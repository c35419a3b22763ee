#pragma once

#include <cstddef>

#include "base/column.hpp"
#include "sql/duck/duckdb.hpp"

/// Types and values, between DuckDB's forms and ours.
namespace cubit::sql {

inline constexpr std::uint8_t kMaxDecimalDigits = 38;

Type type_of(const duckdb::LogicalType& type);

/// `type` must not be kOther.
duckdb::LogicalType logical_type_of(Type type);

/// In the layout of `type_of(value.type())`.
Value value_of(duckdb::ClientContext& context, const duckdb::Value& value);

/// Replaces the contents of `column`, which has the vector's type, with the first `count` values.
/// Strings are views of the vector's bytes, unless the type is kOther.
void view_vector(duckdb::ClientContext& context, duckdb::Vector& vector, std::size_t count, Column& column);

/// Adds the first `count` values to `column`, which has the vector's type, copying the bytes of strings.
void append_vector(duckdb::ClientContext& context, duckdb::Vector& vector, std::size_t count, Column& column);

/// Writes `rows` of `column` into `vector`, which is flat, has no NULLs yet and has room for them.
/// Long strings stay views of the column's bytes.
void fill_vector(duckdb::ClientContext& context, const Column& column, Rows rows, duckdb::Vector& vector);

}  // namespace cubit::sql
