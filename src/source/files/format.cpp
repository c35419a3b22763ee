#include "source/files/format.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace cubit::source {
namespace {

using namespace std::string_view_literals;

void refuse_other_formats(const std::string& path, std::string_view start) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kSignatures = {
      {{"PK\x03\x04", "a zip archive or a spreadsheet"},
       {"\xD0\xCF\x11\xE0", "a spreadsheet"},
       {"ORC\n", "ORC"},
       {"Obj\x01", "Avro"},
       {"ARROW1\0"sv, "Arrow"},
       {"SQLite format 3\0"sv, "a SQLite database"},
       {"BZh91AY", "compressed with bzip2"},
       {"\xFD\x37zXZ", "compressed with xz"}}};
  for (const auto& [signature, what] : kSignatures) {
    if (start.starts_with(signature)) {
      throw UserError(ErrorCode::kBadSource,
                      "{} is {}. Save it as Parquet, or as CSV or JSON Lines (plain, gzip or zstd).", path,
                      what);
    }
  }
}

}  // namespace

std::string paths_sql(std::span<const Part> parts) {
  std::vector<std::string> paths;
  paths.reserve(parts.size());
  std::ranges::transform(parts, std::back_inserter(paths), &Part::name);
  return list_sql(paths);
}

std::string Scan::from(std::span<const Part> parts, std::string_view more) const {
  std::string sizes;
  for (const Part& part : parts.first(takes_sizes ? parts.size() : 0)) {
    sizes += fmt::format("{}{}", sizes.empty() ? "" : ", ", part.bytes);
  }
  return fmt::format("{}({}{}{}{})", function, paths_sql(parts),
                     takes_sizes ? ", bytes := [" + sizes + ']' : "", arguments, more);
}

std::unique_ptr<Format> make_format(const std::string& name, sql::Database& database,
                                    const Options& options) {
  return (name == "parquet" ? make_parquet_format
          : name == "json"  ? make_json_format
                            : make_csv_format)(database, options);
}

std::string detect_format(sql::Database& database, const std::string& path) {
  const std::string start = sql::read_start(database, path, 256).text;
  if (start.starts_with("PAR1") || path.ends_with(".parquet")) {
    return "parquet";
  }
  refuse_other_formats(path, start);
  // What is left is the same with a byte order mark, and in UTF-16.
  std::string marks = start.substr(std::min(start.find_first_not_of("\xEF\xBB\xBF\xFF\xFE"), start.size()));
  std::erase_if(marks, [](unsigned char letter) { return letter <= ' '; });
  return marks.starts_with('{') || marks.starts_with("[{") || marks == "[]" ||
                 (start.find("\n{\"") != std::string::npos && start.find(',') > start.find("\n{\""))
             ? "json"
             : "csv";
}

Spelling spelling_of(const std::string& column, const Options& options, const TableSchema& schema) {
  Spelling spelling{.mark = options.decimal_mark.value_or(DecimalMark::kLikelyPoint),
                    .declared = find_column(options.declared, column) != nullptr};
  if (const auto mark = schema.reading.find(reading::kMark + column); mark != schema.reading.end()) {
    spelling.mark = static_cast<DecimalMark>(std::stoi(mark->second));
  }
  if (const auto dates = schema.reading.find(reading::kDates + column); dates != schema.reading.end()) {
    spelling.dates.emplace(dates->second);
  } else if (!options.date_patterns.empty()) {
    spelling.dates = options.date_patterns.front();
  }
  return spelling;
}

std::string from_text(const std::string& text, const ColumnDefinition& column, const Options& options,
                      const TableSchema& schema) {
  if (column.type == "VARCHAR") {
    return text;
  }
  const Type type = sql::parse_type(column.type).type;
  if (!has_text_form(type)) {
    return fmt::format("CAST({} AS {})", text, column.type);
  }
  return sql::parse_value_sql(text, kFileColumn, column.name, type,
                              spelling_of(column.name, options, schema));
}

std::string list_sql(std::span<const std::string> texts) {
  std::vector<std::string> quoted;
  quoted.reserve(texts.size());
  std::ranges::transform(texts, std::back_inserter(quoted), quote_text);
  return '[' + join(quoted, ", ") + ']';
}

}  // namespace cubit::source
