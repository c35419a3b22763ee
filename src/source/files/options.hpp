#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time_pattern.hpp"
#include "model/definition.hpp"
#include "model/text/value.hpp"

namespace cubit::source {

/// A table's reader options, checked. docs/sources.md describes them.
struct Options {
  /// Throws UserError(kInvalidDefinition).
  explicit Options(const TableDefinition& table);

  Text table;
  std::vector<ColumnDefinition> declared;  ///< With each type in its usual spelling.
  std::optional<std::string> format;       ///< "parquet", "csv" or "json".
  std::optional<std::string> delimiter;
  std::string quote = "\"";  ///< One character, or none.
  std::string escape;
  std::optional<bool> header;
  std::optional<int> skip;
  std::string encoding = "utf-8";
  std::optional<std::string> null_string;
  std::vector<TimePattern> date_patterns;
  std::optional<DecimalMark> decimal_mark;
  bool keep_empty_rows = false;
  bool keep_empty_texts = false;
  bool binary_as_string = false;
};

/// The column called `name`, in any letter case, or null.
const ColumnDefinition* find_column(const std::vector<ColumnDefinition>& columns, std::string_view name);

}  // namespace cubit::source
