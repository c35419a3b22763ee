#include "source/files/options.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/mistake.hpp"
#include "model/text/encoding.hpp"
#include "sql/files.hpp"

namespace cubit::source {
namespace {

std::string read_format(const Text& text) {
  const std::vector<std::string> formats = {"parquet", "csv", "json", "jsonl", "ndjson"};
  return formats[std::min<std::size_t>(parse_choice(text, "format", formats), 2)];
}

std::string read_delimiter(const Text& text) {
  if (text.text == "\\t" || same_name(text.text, "tab")) {
    return "\t";
  }
  if (text.text.empty() || text.text.size() > 4 || text.text.find_first_of("\r\n") != std::string::npos) {
    throw mistake(text, "A delimiter has 1 to 4 bytes, like ';' or \"\\t\".");
  }
  return text.text;
}

std::string read_character(const Text& text) {
  if (text.text.size() > 1) {
    throw mistake(text, "Expected one ASCII character, or '' for none, but found '{}'.", text.text);
  }
  return text.text;
}

/// As iconv names it.
std::string read_encoding(const Text& text) {
  std::string name = lower_case(text.text);
  std::erase_if(name, [](char letter) { return letter == '-' || letter == '_'; });
  const std::vector<std::pair<std::string, std::string>> families = {
      {"utf8", "utf-8"},        {"utf16", "utf-16"},     {"latin", "latin"},
      {"iso8859", "iso-8859-"}, {"windows125", "cp125"}, {"cp125", "cp125"}};
  for (const auto& [spelled, usual] : families) {
    const std::string number = name.substr(std::min(spelled.size(), name.size()));
    if (name.starts_with(spelled) && number.find_first_not_of("0123456789") == std::string::npos) {
      const Text encoding{usual + number, text.file, text.line};
      parse_at(encoding, [](const std::string& known) { return to_utf8("", known); });
      return encoding.text;
    }
  }
  throw mistake(text,
                "The encoding '{}' is not supported. Convert the files to UTF-8, or choose utf-16, latin-1, "
                "iso-8859-N or windows-125N.",
                text.text);
}

TimePattern read_pattern(const Text& text) {
  TimePattern pattern = parse_at(text, [](const std::string& spelled) { return TimePattern(spelled); });
  if (pattern.largest() != TimeUnit::kYear) {
    throw mistake(text, "The pattern '{}' has no year. Write one like dd/MM/yyyy.", text.text);
  }
  return pattern;
}

ColumnDefinition read_column(const ColumnDefinition& column, const Text& table) {
  try {
    return {column.name, sql::parse_type(column.type).name};
  } catch (const UserError& error) {
    const std::vector<std::string> usual = {"BOOLEAN", "INTEGER", "BIGINT",    "DECIMAL(18,2)", "DOUBLE",
                                            "VARCHAR", "DATE",    "TIMESTAMP", "TIME",          "UUID"};
    throw mistake(table, "Column '{}' of table '{}': {}{}", column.name, table.text, error.what(),
                  suggestion(column.type, usual));
  }
}

}  // namespace

Options::Options(const TableDefinition& definition) : table(definition.name) {
  const auto read = [&](const char* key, auto parse) {
    const auto found = definition.options.find(key);
    return found == definition.options.end() ? std::nullopt : std::optional(parse(found->second));
  };
  for (const ColumnDefinition& column : definition.declared) {
    declared.push_back(read_column(column, table));
  }
  format = read("format", read_format);
  delimiter = read("delimiter", read_delimiter);
  quote = read("quote", read_character).value_or(quote);
  escape = read("escape", read_character).value_or(quote);
  header = read("header", parse_flag);
  skip = read("skip", parse_count);
  encoding = read("encoding", read_encoding).value_or(encoding);
  null_string = read("null_string", [](const Text& text) { return text.text; });
  for (const char* key : {"date_format", "timestamp_format"}) {
    if (std::optional<TimePattern> pattern = read(key, read_pattern)) {
      date_patterns.push_back(std::move(*pattern));
    }
  }
  decimal_mark = read("decimal_separator", [](const Text& text) {
    return parse_choice(text, "decimal separator", {".", ","}) == 0 ? DecimalMark::kPoint
                                                                    : DecimalMark::kComma;
  });
  keep_empty_rows = read("keep_empty_rows", parse_flag).value_or(false);
  keep_empty_texts = read("keep_empty_texts", parse_flag).value_or(false);
  binary_as_string = read("binary_as_string", parse_flag).value_or(false);
}

const ColumnDefinition* find_column(const std::vector<ColumnDefinition>& columns, std::string_view name) {
  const auto found =
      std::ranges::find_if(columns, [&](const ColumnDefinition& c) { return same_name(c.name, name); });
  return found == columns.end() ? nullptr : &*found;
}

}  // namespace cubit::source
