#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/type.hpp"
#include "model/text/value.hpp"

/// The reader of CSV and JSON files. One thread at a time cuts a file into blocks of whole rows; each thread
/// then splits its own block into texts, and turns into values only those that are asked for.
namespace cubit::sql {

struct CsvDialect {
  std::string delimiter = ",";
  std::string quote = "\"";   ///< One character, or none.
  std::string escape = "\"";  ///< The same. Whichever it is, two quotes inside quotes stand for one.
};

/// What the rows of a CSV file are like.
struct CsvShape {
  CsvDialect dialect;
  std::size_t fewest_fields = 1;
  std::size_t fields = 1;
  std::size_t most_fields = 1;  ///< Those after `fields` must be empty.
  bool spaced = false;          ///< Whether the spaces that a field starts with are no part of it.
  bool keep_empty_rows = false;
  bool keep_empty_texts = false;
};

/// A column of the reader's.
struct TextField {
  std::string name;             ///< In JSON, its key, in any letter case.
  std::size_t position = 0;     ///< In a CSV row.
  Type type{TypeId::kVarchar};  ///< VARCHAR, or one that `parse_value` reads.
  Spelling spelling;
};

/// What a JSON reader gives for a field.
enum class JsonText : std::uint8_t {
  kUnquoted,
  kQuoted,    ///< A string stays between quotes, to tell it from a number.
  kWholeRow,  ///< Of the one field.
};

/// How to read files of one layout.
struct TextReading {
  std::string encode() const;
  static TextReading decode(std::string_view encoded);

  std::string encoding = "utf-8";
  bool compressed = false;
  std::size_t start = 0;        ///< The bytes of UTF-8 before the first row.
  std::optional<CsvShape> csv;  ///< Nothing for JSON.
  bool json_array = false;      ///< Whether the rows end with a bracket.
  JsonText json_text = JsonText::kUnquoted;
  std::optional<std::string> null_string;
  std::vector<TextField> fields;
};

}  // namespace cubit::sql
