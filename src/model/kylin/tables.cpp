#include "model/kylin/tables.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <map>

#include "base/text.hpp"
#include "model/dialect.hpp"

namespace cubit::kylin {
namespace {

namespace fs = std::filesystem;

/// Nothing if cubit has no such type. A string's length is dropped: no value is ever cut.
std::optional<std::string> sql_type(std::string spelled) {
  static const std::map<std::string, std::string> kTypes = {
      {"BOOLEAN", "BOOLEAN"}, {"TINYINT", "TINYINT"},    {"BYTE", "TINYINT"},        {"SMALLINT", "SMALLINT"},
      {"SHORT", "SMALLINT"},  {"INTEGER", "INTEGER"},    {"INT", "INTEGER"},         {"BIGINT", "BIGINT"},
      {"LONG", "BIGINT"},     {"FLOAT", "FLOAT"},        {"REAL", "DOUBLE"},         {"DOUBLE", "DOUBLE"},
      {"CHAR", "VARCHAR"},    {"VARCHAR", "VARCHAR"},    {"STRING", "VARCHAR"},      {"DATE", "DATE"},
      {"TIME", "TIME"},       {"DATETIME", "TIMESTAMP"}, {"TIMESTAMP", "TIMESTAMP"}, {"BINARY", "BLOB"}};
  std::erase(spelled, ' ');
  const std::string name = spelled.substr(0, spelled.find('('));
  std::string size = spelled.substr(name.size());
  if (name == "DECIMAL" || name == "NUMERIC") {
    if (!size.empty() && size.find(',') == std::string::npos) {
      size.insert(size.size() - 1, ",0");
    }
    return "DECIMAL" + (size.empty() ? "(19,4)" : size);
  }
  const auto found = kTypes.find(name);
  return found == kTypes.end() ? std::nullopt : std::optional(found->second);
}

/// The entry of `folder` that is called `name`, in any letter case.
std::optional<fs::path> find_entry(const fs::path& folder, const std::string& name) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (same_name(entry.path().filename().string(), name)) {
      return entry.path();
    }
  }
  return std::nullopt;
}

std::optional<fs::path> find_rows(const fs::path& data, const std::string& name) {
  for (const char* ending : {".csv", ".csv.gz", ".parquet", ""}) {
    if (auto found = find_entry(data, name + ending)) {
      return found;
    }
  }
  const std::string database = name.substr(0, name.find('.'));
  const std::string table(without_schema(name));
  for (const std::string& spelled : {database + ".db", database}) {
    const std::optional<fs::path> folder = find_entry(data, spelled);
    if (auto found = folder ? find_entry(*folder, table) : std::nullopt) {
      return found;
    }
  }
  return database == "DEFAULT" ? find_entry(data, table) : std::nullopt;
}

/// `rows` itself, or a file of data somewhere in it.
fs::path first_file(const fs::path& rows) {
  std::error_code error;
  for (fs::recursive_directory_iterator entry(rows, error), end; !error && entry != end;
       entry.increment(error)) {
    if (const char first = entry->path().filename().string().front(); first == '.' || first == '_') {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(error) && entry->file_size(error) > 0) {
      return entry->path();
    }
  }
  return rows;
}

std::string first_line(const fs::path& file) {
  constexpr std::size_t kLongest = 1 << 16;
  std::string line(kLongest, '\0');
  std::error_code ignored;
  if (fs::is_regular_file(file, ignored)) {
    std::ifstream(file, std::ios::binary).getline(line.data(), kLongest);
  }
  return line.substr(0, line.find('\0'));
}

bool names_the_columns(std::string_view line, const std::vector<ColumnDefinition>& columns) {
  const std::string lower = lower_case(line);
  return std::ranges::all_of(columns, [&](const ColumnDefinition& column) {
    return lower.find(lower_case(column.name)) != lower.npos;
  });
}

/// Hive's text has no header and no quotes. A file that plainly has either is left to the reader to judge.
std::map<std::string, std::string> reader_options(const fs::path& rows,
                                                  std::vector<ColumnDefinition> columns) {
  const fs::path file = first_file(rows);
  const std::string line = first_line(file);
  if (line.starts_with("PAR1")) {
    return {};
  }
  const std::string folders = lower_case(file.string().substr(rows.string().size()));
  std::erase_if(columns, [&](const ColumnDefinition& column) {
    return folders.find('/' + lower_case(column.name) + '=') != std::string::npos;
  });
  std::map<std::string, std::string> options = {{"null_string", "\\N"}};
  if (names_the_columns(line, columns)) {
    return options;
  }
  options["header"] = "false";
  const char delimiter = line.find('\x01') != std::string::npos ? '\x01' : ',';
  const bool has_quotes =
      delimiter == ',' && (line.starts_with('"') || line.find(",\"") != std::string::npos);
  if (std::ranges::count(line, delimiter) + 1 == std::ssize(columns) && !has_quotes) {
    options.insert({{"format", "csv"}, {"delimiter", {delimiter}}, {"quote", ""}});
  }
  return options;
}

}  // namespace

std::string with_database(const std::string& name) {
  return name.find('.') == std::string::npos ? "DEFAULT." + name : name;
}

std::string table_name(const Json& table) {
  const std::string name = table["name"].name();
  return table["database"].empty() || name.find('.') != std::string::npos
             ? with_database(name)
             : table["database"].name() + '.' + name;
}

std::vector<ColumnDefinition> read_columns(const Json& table, const Notes& notes) {
  std::multimap<std::int64_t, Json> by_id;
  for (const Json& column : table["columns"].items()) {
    by_id.emplace(column["id"].number(), column);
  }
  std::vector<ColumnDefinition> columns;
  for (const auto& [id, column] : by_id) {
    const std::string name = column["name"].name();
    if (name.empty() || std::ranges::count(columns, name, &ColumnDefinition::name) != 0) {
      throw fault("Two of its columns are called '{}', or one has no name.", name);
    }
    if (!column["cc_expr"].empty()) {
      notes.add(Note::Kind::kIgnored, "The computed column {}. Write its expression where it is needed: {}",
                name, column["cc_expr"].text());
      continue;
    }
    const std::optional<std::string> type = sql_type(column["datatype"].name());
    if (!type) {
      notes.add(Note::Kind::kDiffers, "Column {} is read as text, not as '{}'.", name,
                column["datatype"].text());
    }
    columns.push_back({name, type.value_or("VARCHAR")});
  }
  if (columns.empty()) {
    throw fault("It has no columns.");
  }
  return columns;
}

TableDefinition read_table(const Json& table, const std::string& data, const Notes& notes) {
  const std::string name = table_name(table);
  if (const std::int64_t source = table["source_type"].number(); source == 20 || source == 21) {
    throw fault("{} is a streaming table of the real-time engine. Define it in YAML.", name);
  }
  const fs::path rows = find_rows(data, name).value_or(fs::path(data) / (name + ".csv"));
  TableDefinition definition{.name = {name}, .path = {rows.string()}, .declared = read_columns(table, notes)};
  for (auto& [option, value] : reader_options(rows, definition.declared)) {
    definition.options[option] = {std::move(value)};
  }
  return definition;
}

}  // namespace cubit::kylin
