#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/type.hpp"
#include "model/text/value.hpp"
#include "sql/database.hpp"

/// What cubit's own SQL has for reading files, beyond DuckDB's.
///
/// The table functions cubit_parquet and cubit_parquet_metadata are DuckDB's readers, with these differences:
/// - They take a list of paths as it is: none is a glob, and none is searched for Hive partitions.
/// - `folders := {'dt': [...], ...}` adds columns with one value for each path. Filters on them skip files.
/// - `stored := NULL::STRUCT(...)` fixes the columns of cubit_parquet. As it opens each file it matches them
///   by name, and fails if one would lose information, or is missing and not in the list `nullable`.
///
/// cubit_text(paths, reading := TextReading::encode(), bytes := [the size of each]) reads CSV and JSON. It
/// too takes `folders` and `filename`, and calls its other columns __field0, __field1 and so on.
namespace cubit::sql {

struct FileStart {
  std::string text;
  bool compressed;
};

/// The first `size` bytes that `path` holds once uncompressed and turned from `encoding` into UTF-8, or all
/// if it has fewer.
FileStart read_start(Database& database, const std::string& path, std::size_t size,
                     const std::string& encoding = "utf-8");

/// A type's usual spelling, and what cubit stores it as.
struct NamedType {
  std::string name;
  Type type;
};

/// Throws UserError(kInvalidArgument) if SQL has no such type.
NamedType parse_type(const std::string& name);

/// A type that cubit_parquet can read both types as, without turning either into text.
std::optional<std::string> common_type(const std::string& left, const std::string& right);

/// SQL for `parse_value` of the VARCHAR expression `text`. If a value does not fit, it fails, naming `column`
/// and the value of the expression `file`.
std::string parse_value_sql(const std::string& text, const std::string& file, const std::string& column,
                            Type type, const Spelling& spelling);

/// SQL for the Time, as a BIGINT, that `pattern` finds at the start of the VARCHAR expression `text`; or
/// NULL. All that may follow it is a finer time, after a space, a T or a point.
std::string parse_time_sql(const std::string& text, const TimePattern& pattern);

}  // namespace cubit::sql
