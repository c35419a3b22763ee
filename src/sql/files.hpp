#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/type.hpp"
#include "model/text/value.hpp"
#include "sql/database.hpp"

/// What cubit's own SQL has for reading files, beyond DuckDB's.
///
/// The table functions cubit_parquet, cubit_parquet_metadata, cubit_csv and cubit_json_objects
/// are DuckDB's readers, with these differences:
/// - They take a list of paths as it is: none is a glob, and none is searched for Hive partitions.
/// - A compressed file that is cut short is an error.
/// - `folders := {'dt': [...], ...}` adds columns with one value for each path. Filters on them skip files.
/// - `stored := NULL::STRUCT(...)` fixes the columns of cubit_parquet. As it opens each file it matches them
/// by
///   name, and fails if one would lose information, or is missing and not in the list `nullable`.
namespace cubit::sql {

enum class Compression { kNone, kGzip, kZstd };

/// The first `size` bytes that `path` holds once uncompressed, or all if it has fewer.
std::string read_start(Database& database, const std::string& path, Compression compression,
                       std::size_t size);

/// Lets cubit_csv read a single-byte `encoding` that iconv knows.
void add_code_page(Database& database, const std::string& encoding);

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

/// SQL for a STRUCT with the text of each of `keys` in the JSON expression `object`. A number keeps its
/// digits.
std::string json_fields_sql(const std::string& object, const std::string& file,
                            std::span<const std::string> keys, bool keep_quotes);

/// SQL for the Time, as a BIGINT, that `pattern` finds at the start of the VARCHAR expression `text`; or
/// NULL. All that may follow it is a finer time, after a space, a T or a point.
std::string parse_time_sql(const std::string& text, const TimePattern& pattern);

}  // namespace cubit::sql
