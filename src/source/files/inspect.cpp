#include <algorithm>

#include "base/text.hpp"
#include "model/mistake.hpp"
#include "source/files/files.hpp"
#include "source/files/format.hpp"
#include "source/files/location.hpp"

namespace cubit::source {
namespace {

std::string common_format(sql::Database& database, std::span<const Part> parts, Control& control) {
  const std::string format = detect_format(database, parts.front().name);
  for (const Part& part : parts.subspan(1)) {
    control.check();
    if (const std::string other = detect_format(database, part.name); other != format) {
      throw UserError(
          ErrorCode::kBadSource,
          "{} reads as {}, but {} as {}. Move one away, or narrow the table's 'path' with a glob such as "
          "folder/**/*.parquet.",
          parts.front().name, format, part.name, other);
    }
  }
  return format;
}

/// The type of a column that only folders give. Their names are written by programs, so no spelling is
/// guessed.
std::string folder_type(std::span<const std::string> texts) {
  for (const TypeId id : {TypeId::kBigInt, TypeId::kDate, TypeId::kTimestamp}) {
    const auto fits = [&](const std::string& text) {
      return text.empty() ||
             (!means_nothing(text) &&
              (id != TypeId::kBigInt || text.find_first_not_of("-0123456789") == std::string::npos) &&
              parse_value(text, {id}, {}));
    };
    if (!texts.empty() && std::ranges::all_of(texts, fits)) {
      return Type{id}.name();
    }
  }
  return "VARCHAR";
}

void add_folder_columns(const Location& location, std::span<const Part> parts, const Options& options,
                        TableSchema& schema) {
  struct Folders {
    std::string name;
    std::vector<std::string> texts;
    std::size_t files = 0;
  };
  std::vector<Folders> columns;
  for (const Part& part : parts) {
    for (const auto& [name, value] : location.folder_values(part)) {
      auto column =
          std::ranges::find_if(columns, [&](const Folders& known) { return same_name(known.name, name); });
      column = column != columns.end() ? column : columns.insert(column, {name});
      ++column->files;
      if (value) {
        column->texts.push_back(*value);
      }
    }
  }
  for (const auto& [name, texts, files] : columns) {
    if (find_column(schema.columns, name) != nullptr) {
      continue;
    }
    const ColumnDefinition* declared = find_column(options.declared, name);
    schema.columns.push_back({name, declared != nullptr ? declared->type : folder_type(texts)});
    if (files < parts.size()) {
      schema.reading[reading::kNullable + name];
    }
  }
}

void check_declared(const Options& options, const TableSchema& schema) {
  std::vector<std::string> names;
  std::ranges::transform(schema.columns, std::back_inserter(names), &ColumnDefinition::name);
  for (const ColumnDefinition& column : options.declared) {
    if (find_column(schema.columns, column.name) == nullptr) {
      throw mistake(options.table, "'columns' names '{}', but no file of table '{}' has it.{}{}", column.name,
                    options.table.text, suggestion(column.name, names),
                    schema.reading.at(reading::kFormat) == "csv"
                        ? " If the files have no header, set 'header: false'."
                        : "");
    }
  }
}

Listing list_at(const Location& location, const Text& path) {
  try {
    return location.list(false);
  } catch (const UserError& error) {
    throw UserError(error.code(), "{}{}", path.where(), error.what());
  }
}

}  // namespace

TableSchema inspect_files(sql::Database& database, const TableDefinition& table, Control& control) {
  const Options options(table);
  const Location location(table.path.text);
  const Listing listing = list_at(location, table.path);
  if (listing.parts.empty() && options.declared.empty()) {
    throw UserError(
        ErrorCode::kBadSource,
        "{}Table '{}' has no data at {}, hidden and empty files aside. Correct its 'path', or give its "
        "'columns' if the files are still to come.",
        table.path.where(), table.name.text, table.path.text);
  }
  TableSchema schema{options.declared};
  if (!listing.parts.empty()) {
    const std::string format =
        options.format ? *options.format : common_format(database, listing.parts, control);
    schema = make_format(format, database, options)->inspect(listing.parts, control);
    schema.reading[reading::kFormat] = format;
    add_folder_columns(location, listing.parts, options, schema);
    check_declared(options, schema);
  }
  if (listing.has_markers) {
    schema.reading[reading::kMarkers];
  }
  return schema;
}

std::vector<std::string> doubts_about(const TableSchema& schema) {
  std::vector<std::string> doubts;
  for (const ColumnDefinition& column : schema.columns) {
    if (const auto stray = schema.reading.find(reading::kStray + column.name);
        stray != schema.reading.end()) {
      doubts.push_back(fmt::format(
          "Column '{}' is text, and so sorts as text, because of values like {}. Correct them or set "
          "'null_string'; or, if that is meant, make it VARCHAR under 'columns'.",
          column.name, stray->second));
    }
  }
  return doubts;
}

}  // namespace cubit::source
